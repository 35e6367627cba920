// What the two models of fluctuating selection share: the records of broods, start values, and the likelihood.
#pragma once
#include <TMB.hpp>

#include "priors.hpp"

template <class Type>
struct Broods {
  vector<int> time;  // in years from the first; a year without broods keeps its place
  vector<Type> laying_date, fledglings;
  vector<int> years;

  Broods(const vector<Type>& year_numbers, const vector<Type>& dates, const vector<Type>& counts)
      : laying_date(dates), fledglings(counts) {
    vector<int> year(year_numbers.size());
    if (year.size() < 2 || dates.size() != year.size() || counts.size() != year.size())
      Rf_error("year, laying_date and fledglings need one length, of at least 2, but have %td, %td and %td",
               year.size(), dates.size(), counts.size());
    for (int i = 0; i < year.size(); i++) {
      const double number = asDouble(year_numbers(i)), date = asDouble(dates(i)), count = asDouble(counts(i));
      if (!(std::abs(number) < 1e9 && number == std::floor(number)))
        Rf_error("year[%d] is %g, which is not a year", i, number);
      year(i) = static_cast<int>(number);
      if (!std::isfinite(date)) Rf_error("laying_date[%d] is %g; drop the broods that have no date", i, date);
      if (!(std::isfinite(count) && count >= 0 && count == std::floor(count)))
        Rf_error("fledglings[%d] is %g, which is not a count", i, count);
    }
    const int first = year.minCoeff(), last = year.maxCoeff();
    if (last - first > 100000) Rf_error("year runs from %d to %d; it must count whole years", first, last);
    time = year - first;
    years = vector<int>::LinSpaced(last - first + 1, first, last);
  }

  // Each brood's expected fledglings, from each year's log peak fitness, optimum date and log width.
  vector<Type> fitness(const vector<Type>& alpha, const vector<Type>& theta, const vector<Type>& omega) const {
    const vector<Type> width = exp(omega);
    vector<Type> expected(time.size());
    for (int i = 0; i < time.size(); i++) {
      const Type distance = (laying_date(i) - theta(time(i))) / width(time(i));
      expected(i) = exp(alpha(time(i)) - distance * distance / 2);
    }
    return expected;
  }
};

// Moment estimates. Selection of strength S moves the mean date a share S of the way to the optimum, and shrinks the
// variance by that share. A year's likelihood can have a second, false mode on the other side of its mean date,
// so it matters that each optimum starts on the right side.
template <class Type>
struct Guess {
  double mu_alpha, mu_theta, mu_omega, log_sigma_theta;
  vector<Type> theta;

  explicit Guess(const Broods<Type>& broods) {
    const auto plain = [](const Type& x) { return asDouble(x); };
    const vector<double> date = broods.laying_date.unaryExpr(plain), count = broods.fledglings.unaryExpr(plain);
    const Moments before(broods, date, vector<double>::Ones(date.size())), after(broods, date, count + 0.1);
    const double strength = std::min(0.9, std::max(0.1, 1 - after.variance / before.variance));
    const vector<double> optimum = before.mean + (after.mean - before.mean) / strength;

    mu_alpha = log(count.mean() + 0.1) - log(1 - strength);
    mu_theta = optimum.mean();
    mu_omega = log(before.variance * (1 - strength) / strength) / 2;
    log_sigma_theta = log((optimum - mu_theta).square().mean() + 0.01 * before.variance) / 2;
    theta = optimum.template cast<Type>();
  }

  // Of the dates under some weights: a mean for each year, and the variance within years.
  struct Moments {
    vector<double> mean;
    double variance = 1e-6;

    Moments(const Broods<Type>& broods, const vector<double>& date, const vector<double>& weight) {
      vector<double> total = vector<double>::Constant(broods.years.size(), 1e-6);
      mean = total * date.mean();
      for (int i = 0; i < date.size(); i++) {
        total(broods.time(i)) += weight(i);
        mean(broods.time(i)) += weight(i) * date(i);
      }
      mean /= total;
      variance += (weight * (date - mean(broods.time)).square()).sum() / weight.sum();
    }
  };
};

// The paper's priors, as densities of the parameters that are sampled.
template <class Type>
Type autocorrelation_prior(Type phi) {  // on atanh(phi)
  return dnorm(phi, Type(0), Type(0.5), true) + log(1 - phi * phi);
}

template <class Type>
Type prior2(Type log_sigma) {
  return dnorm(log_sigma, Type(1), Type(0.5), true);
}
