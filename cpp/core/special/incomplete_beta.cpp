// The beta distribution, on the free scale logit x. Throughout, y is 1 - x to full precision.
#include "core/special/families.hpp"
#include "core/special/tails.hpp"

namespace tmbpy::special {
namespace {

// The lower tail over the density, by the even part of the usual fraction, as DiDonato and Morris (1992) arrange it.
// It has the distance from the mean as a term, so a huge shape does not cancel.
template <class S>
S by_fraction(double x, double y, const S& a, const S& b) {
  const S sum = a + b, distance = a * y - b * x + 1.0;
  S below = 1.0 / (a + 1.0);
  const S first = a * distance * below;
  return inverse_fraction(first, [&](double n) {
    const S above = 1.0 / (a + (2 * n + 1)), shared = (b - n) * (n * x) * below;
    const S numerator = (a + (n - 1)) * below * ((sum + (n - 1)) * x) * shared;
    below = above;
    return FractionStep<S>{numerator, shared + n + (a + n) * above * (distance + n * (1 + y))};
  });
}

// Either tail over the density. Its exponent is exact enough if x is the smaller of x and y.
template <class S>
S by_quadrature(double x, double y, const S& a, const S& b, double direction) {
  if (x > y) return by_quadrature(y, x, b, a, -direction);
  const S sum = a + b;
  return integrate_tail<S>(abs(value(a) * y - value(b) * x), value(sum) * x * y,
                           [&](double s) { return a * (direction * s) - sum * log1p(x * expm1(direction * s)); });
}

template <class S>
S log_normaliser(const S& a, const S& b, bool plain) {
  const S sum = a + b;
  if (plain) return log_gamma(sum) - log_gamma(a) - log_gamma(b);
  return 0.5 * log(a * (b / sum)) - normal::log_sqrt_two_pi + stirling_error(sum) - stirling_error(a) -
         stirling_error(b);
}

template <class S>
class Beta {
 public:
  Beta(const S& a, const S& b)
      : a_(a), b_(b), constant_(remembered(value(a), value(b), [&] { return log_normaliser(a, b, is_plain()); })) {}

  Local<S> at(double x, double y) const {
    const double a = value(a_), b = value(b_);
    const bool large = std::min(a, b) > large_shape, upper = large ? b * x > a * y : (b + 1) * x > (a + 1) * y;
    const S ratio = large   ? by_quadrature(x, y, a_, b_, upper ? 1 : -1)
                    : upper ? by_fraction(y, x, b_, a_)
                            : by_fraction(x, y, a_, b_);
    return {log_density(x, y),
            ratio,
            upper,
            x * y,
            (a_ - 1.0) * y - (b_ - 1.0) * x,
            (1.0 - a_) * (y * y) + (1.0 - b_) * (x * x)};
  }

 private:
  // With a large shape, the plain formula's terms cancel.
  bool is_plain() const { return value(a_) + value(b_) < 30; }

  S log_density(double x, double y) const {
    if (is_plain()) return a_ * (x < y ? log(x) : log1p(-y)) + b_ * (y < x ? log(y) : log1p(-x)) + constant_;
    const S sum = a_ + b_, distance = a_ * y - b_ * x;
    return a_ * log_of_ratio<S>(x, a_ / sum, -distance / a_) + b_ * log_of_ratio<S>(y, b_ / sum, distance / b_) +
           constant_;
  }

  S a_, b_, constant_;
};

template <class T>
T cdf(const T& x, const T& a, const T& b, Tail tail) {
  const double at = value(x);
  if (!is_positive(a) || !is_positive(b) || std::isnan(at)) return undefined<T>();
  if (at <= 0 || at >= 1) return tail.at_end(at > 0);
  return probability(Beta(shape_variable(a, 0), shape_variable(b, 1)).at(at, 1 - at), x, tail);
}

struct Point {
  explicit Point(double logit) {
    const double odds = exp(-abs(logit)), larger = 1 / (1 + odds);
    x = logit < 0 ? odds * larger : larger;
    y = logit < 0 ? larger : odds * larger;
  }

  double x, y;
};

// The logit of the quantile.
double find_quantile(const Target& target, double a, double b) {
  constexpr double limit = 708;
  // Near each end the tail is a power.
  const double log_beta = -remembered(a, b, [&] { return log_normaliser(a, b, true); });
  const double log_x = (target.log_lower + log(a) + log_beta) / a, log_y = (target.log_upper + log(b) + log_beta) / b;
  if (std::min(log_x, log_y) == -INFINITY) return log_x - log_y;
  const auto logit_of_exp = [](double log_p) { return log_p - log1p(-exp(log_p)); };
  double start = log_x - log(a / (a + b)) < log_y - log(b / (a + b)) ? logit_of_exp(log_x) : -logit_of_exp(log_y);
  if (const double score = target.normal_score(); std::isnan(start) || std::min(a, b) > 0.5 + 0.5 * score * score) {
    const double spread = sqrt(1 / a + 1 / b);
    start = log(a / b) + score * spread + (1 / b - 1 / a) * (score * score + 2) / 6;
  }
  const Beta beta(a, b);
  const auto propose = [&](double logit) {
    const auto [x, y] = Point(logit);
    return step_to_quantile(beta.at(x, y), a * y - b * x, -(a + b) * x * y, target);
  };
  const double logit = find_root(propose, start, -limit, limit);
  return abs(logit) > limit - 1e-9 ? logit * INFINITY : logit;
}

template <class T>
T quantile(const T& p, const T& a, const T& b, Tail tail) {
  const Target target(value(p), tail);
  if (!is_positive(a) || !is_positive(b) || !target.is_valid()) return undefined<T>();
  const auto [x, y] = Point(find_quantile(target, value(a), value(b)));
  if constexpr (is_jet<T>)
    if (x > 0 && y > 0) return expand_quantile(Beta(shape_variable(a, 0), shape_variable(b, 1)).at(x, y), x, p, tail);
  return x;
}

}  // namespace

const abi::Function beta_cdf =
    function_of<4, 3, [](const auto* x) { return cdf(x[0], x[1], x[2], Tail(value(x[3]))); }>();
const abi::Function beta_quantile =
    function_of<4, 3, [](const auto* x) { return quantile(x[0], x[1], x[2], Tail(value(x[3]))); }>();

}  // namespace tmbpy::special
