// The standard normal distribution function and its inverse, accurate in both tails.
#pragma once

#include <cmath>

namespace tmbpy::normal {

inline constexpr double log_sqrt_two_pi = 0.918938533204672741780329736406, sqrt_two_pi = 2.50662827463100050241576528;

// Below this the ratios' recurrence would cancel, and their continued fraction is short.
inline constexpr double start_of_tail = -3;
inline constexpr int orders = 8;

inline double cdf(double x) { return 0.5 * std::erfc(-x * M_SQRT1_2); }

// Ratio 0 is the density over the distribution function. It equals ratio 1 - x, and ratio k = k / (ratio k+1 - x).
// Their derivatives are products of them, which keeps those of the log distribution function from cancelling.
template <class V>
V ratio_from_first(V first, V x, int order) {
  for (int k = 0; k < order; k++) first = x + (k == 0 ? first : static_cast<double>(k) / first);
  return first;
}

inline double ratio(double x, int order) {
  if (order < 0 || order >= orders) return NAN;
  if (!(x < start_of_tail)) return ratio_from_first(std::exp(-0.5 * x * x) / (sqrt_two_pi * cdf(x)), x, order);
  double rest = 0;
  for (int k = 16 + 2 * order + static_cast<int>(600 / (x * x)); k >= order && k > 0; k--) rest = k / (rest - x);
  return order == 0 ? rest - x : rest;
}

inline double log_cdf(double x) {
  if (x > 0) return std::log1p(-cdf(-x));
  return x > -30 ? std::log(cdf(x)) : -0.5 * x * x - log_sqrt_two_pi - std::log(ratio(x, 0));
}

// Where the distribution function is 1/2 + excess, for an excess of up to 1/4 in size. Both searches are Halley's.
inline double central_quantile(double excess) {
  double x = excess * sqrt_two_pi * (1 + excess * excess * (M_PI / 3 + 2.7 * excess * excess));
  for (int i = 0; i < 2; i++) {
    const double step = (excess - 0.5 * std::erf(x * M_SQRT1_2)) * sqrt_two_pi * std::exp(0.5 * x * x);
    x += step / (1 - 0.5 * x * step);
  }
  return x;
}

inline double lower_quantile(double log_p) {
  const double s = M_SQRT2 * std::sqrt(-log_p);
  if (!(s < 1e9)) return -s;
  // The first start is 26.2.23 of Abramowitz and Stegun.
  double x = s < 38
                 ? (2.515517 + s * (0.802853 + s * 0.010328)) / (1 + s * (1.432788 + s * (0.189269 + s * 0.001308))) - s
                 : std::log(s * sqrt_two_pi) / s - s;
  for (int i = 0; i < 2; i++) {
    const double at = log_cdf(x), slope = s < 38 ? std::exp(-0.5 * x * x - log_sqrt_two_pi - at) : ratio(x, 0);
    const double step = (log_p - at) / slope;
    x += step / (1 - 0.5 * (x + slope) * step);
  }
  return x;
}

inline double quantile(double p) {
  if (std::abs(p - 0.5) <= 0.25) return central_quantile(p - 0.5);
  return p < 0.5 ? lower_quantile(std::log(p)) : -lower_quantile(std::log1p(-p));
}

inline double quantile_of_log(double log_p) {
  const double excess = 0.5 * std::expm1(log_p + M_LN2);
  if (std::abs(excess) <= 0.25) return central_quantile(excess);
  return excess < 0 ? lower_quantile(log_p) : -lower_quantile(std::log(-std::expm1(log_p)));
}

}  // namespace tmbpy::normal
