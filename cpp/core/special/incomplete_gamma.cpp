// The gamma distribution of unit scale, on the free scale log x.
#include "core/special/families.hpp"
#include "core/special/tails.hpp"

namespace tmbpy::special {
namespace {

template <class S>
class Gamma {
 public:
  explicit Gamma(const S& shape)
      : a_(shape), constant_(remembered(value(shape), 0, [&] { return log_normaliser(); })) {}

  Local<S> at(double x) const {
    const double a = value(a_);
    const bool upper = x > (a > large_shape ? a : 1 + a + 2 * sqrt(a));
    const S ratio = a > large_shape ? by_quadrature(x, upper ? 1 : -1) : upper ? by_fraction(x) : by_series(x);
    return {log_density(x), ratio, upper, x, a_ - 1.0 - x, 1.0 - a_};
  }

 private:
  // With a large shape, the plain formula's terms cancel.
  bool is_plain() const { return value(a_) < 20; }

  S log_normaliser() const {
    return is_plain() ? -log_gamma(a_) : 0.5 * log(a_) - normal::log_sqrt_two_pi - stirling_error(a_);
  }

  S log_density(double x) const {
    if (is_plain()) return a_ * log(x) - x + constant_;
    return a_ * log_of_ratio<S>(x, a_, (x - a_) / a_) + (a_ - x) + constant_;
  }

  [[gnu::flatten]] S by_series(double x) const {
    S term = 1.0 / a_, sum = term;
    for (double n = 1; !is_negligible(term, sum); n++) sum += term *= x / (a_ + n);
    return sum;
  }

  // Legendre's, with each level divided by x so that none overflows.
  S by_fraction(double x) const {
    const double inverse = 1 / x;
    const auto step = [&](double n) {
      return FractionStep<S>{(a_ - n) * (n * inverse * inverse), (x + 2 * n + 1 - a_) * inverse};
    };
    return inverse_fraction<S>((x + 1 - a_) * inverse, step) * inverse;
  }

  S by_quadrature(double x, double direction) const {
    return integrate_tail<S>(abs(x - value(a_)), x,
                             [&](double s) { return a_ * (direction * s) - x * expm1(direction * s); });
  }

  S a_, constant_;
};

template <class T, class S>
T cdf(const T& x, const S& shape, Tail tail) {
  if (!is_positive(shape) || std::isnan(value(x))) return undefined<T>();
  if (!is_positive(x)) return tail.at_end(value(x) > 0);
  return probability(Gamma(shape).at(value(x)), x, tail);
}

double find_quantile(const Target& target, double a) {
  constexpr double lowest = -708, highest = 709;
  if (target.log_upper == -INFINITY) return INFINITY;
  // Near zero the distribution function is a power. Elsewhere the cube root is about normal (Wilson and Hilferty).
  const double by_power = (target.log_lower + remembered(a, 0, [&] { return log_gamma(a + 1); })) / a;
  if (by_power < -40 && a < large_shape) return exp(by_power);
  if (by_power < lowest) return 0;
  const double root = 1 - 1 / (9 * a) + target.normal_score() / (3 * sqrt(a));
  // Relative to the shape, so that a narrow distribution is resolved.
  const double centre = std::max(a, 1.0), log_centre = log(centre);
  const double start = std::fmax(by_power - log_centre + exp(by_power) / (a + 1) * (a < 20) * (by_power < 0),
                                 log(a / centre * root * root * root));
  const Gamma gamma(a);
  const auto propose = [&](double y) {
    const double x = centre * exp(y);
    return step_to_quantile(gamma.at(x), a - x, -x, target);
  };
  return centre * exp(find_root(propose, start, lowest, highest - log_centre));
}

template <class T>
T quantile(const T& p, const T& shape, Tail tail) {
  const Target target(value(p), tail);
  if (!is_positive(shape) || !target.is_valid()) return undefined<T>();
  const double x = find_quantile(target, value(shape));
  if constexpr (is_jet<T>)
    if (is_positive(x)) return expand_quantile(Gamma(shape_variable(shape, 0)).at(x), x, p, tail);
  return x;
}

template <class T>
T poisson(const T& mean, double count, Tail tail) {
  if (!(value(mean) >= 0) || std::isnan(count)) return undefined<T>();
  // As in R, a count that is a rounding error short of a whole number is that number.
  const double events = std::floor(count + 1e-7) + 1;
  if (!is_positive(events)) return tail.at_end(count > 0);
  tail.upper = !tail.upper;
  if (value(mean) > 0 || events > abi::highest_order || tail.logged) return cdf(mean, events, tail);
  // A mean of zero is the edge of the domain, but has derivatives.
  T term = exp(-mean), sum = term;
  for (double k = 1; k < events; k++) sum += term *= mean / k;
  return tail.upper ? sum : 1.0 - sum;
}

}  // namespace

const abi::Function gamma_cdf =
    function_of<3, 2, [](const auto* x) { return cdf(x[0], shape_variable(x[1], 0), Tail(value(x[2]))); }>();
const abi::Function gamma_quantile =
    function_of<3, 2, [](const auto* x) { return quantile(x[0], x[1], Tail(value(x[2]))); }>();
const abi::Function poisson_cdf =
    function_of<3, 1, [](const auto* x) { return poisson(x[0], value(x[1]), Tail(value(x[2]))); }>();

}  // namespace tmbpy::special
