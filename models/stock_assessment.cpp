// A statistical catch-at-age model. Recruitment varies around a mean, fishing mortality is a random walk times a
// logistic selectivity, and the last age is a plus group. Catches and survey indices are lognormal, and may be missing.
#include <TMB.hpp>

template <class Type>
Type objective_function<Type>::operator()() {
  DATA_MATRIX(catches);  // in numbers, years x ages
  DATA_MATRIX(survey);   // at the start of the year, with one catchability for all ages
  DATA_VECTOR(weight);
  DATA_VECTOR(maturity);
  DATA_SCALAR(M, 0.2);  // natural mortality
  const int years = catches.rows(), ages = catches.cols();
  const auto log_mean = [&](const vector<Type>& x) { return log(x.isNaN().select(Type(0), x).mean()); };
  const Type guess = log_mean(catches.vec()) + log(3.0 * ages);

  PARAMETER(mean_log_R, guess);
  PARAMETER(log_sigma_R, -1);
  PARAMETER(log_sigma_F, -2);
  PARAMETER(age_50, ages / 3.0);  // at which half are selected, counting from 0
  PARAMETER(log_slope);
  PARAMETER(log_q, log_mean(survey.vec()) - guess + 1);
  PARAMETER(log_sd_catches, -1);
  PARAMETER(log_sd_survey, -1);
  PARAMETER_VECTOR(log_N_first, ages - 1, guess - 1);  // the older ages in the first year
  PARAMETER_VECTOR(log_R, years, guess);
  PARAMETER_VECTOR(log_F, years, -1);
  RANDOM_EFFECT(log_R);
  RANDOM_EFFECT(log_F);

  PRIOR(log_sigma_R, dnorm(log_sigma_R, -1, 1, true));
  PRIOR(log_sigma_F, dnorm(log_sigma_F, -2, 1, true));
  PRIOR(log_slope, dnorm(log_slope, 0, 1, true));

  Type nll = -sum(dnorm(log_R, mean_log_R, exp(log_sigma_R), true));
  nll -= sum(dnorm(diff(log_F), 0, exp(log_sigma_F), true));

  const auto observe = [&](Type& value, const Type& log_median, const Type& log_sd) {
    if (CppAD::isnan(value)) return;
    if (value <= 0) Rf_error("catches and survey must be positive or missing, but one is %g", asDouble(value));
    nll -= dnorm(log(value), log_median, exp(log_sd), true) - log(value);
    SIMULATE value = exp(rnorm(log_median, exp(log_sd)));
  };

  vector<Type> log_N(ages), selectivity(ages), ssb(years);
  log_N.tail(ages - 1) = log_N_first;
  for (int a = 0; a < ages; a++) selectivity(a) = invlogit(exp(log_slope) * (a - age_50));
  for (int y = 0; y < years; y++) {
    log_N(0) = log_R(y);
    ssb(y) = sum(exp(log_N) * weight * maturity);
    const vector<Type> F = exp(log_F(y)) * selectivity, Z = F + M, log_survivors = log_N - Z;
    for (int a = 0; a < ages; a++) {
      observe(catches(y, a), log_N(a) + log(F(a) / Z(a) * (1 - exp(-Z(a)))), log_sd_catches);  // Baranov's equation
      observe(survey(y, a), log_N(a) + log_q, log_sd_survey);
    }
    log_N.tail(ages - 1) = log_survivors.head(ages - 1);
    log_N(ages - 1) = logspace_add(log_N(ages - 1), log_survivors(ages - 1));
  }

  ADREPORT(ssb);
  ADREPORT(selectivity);
  SIMULATE {
    REPORT(catches);
    REPORT(survey);
  }
  return nll;
}
