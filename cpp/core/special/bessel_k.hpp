// K(x, nu) is half the integral of exp(nu t - x cosh t) over all t. The trapezoidal rule converges geometrically on
// it, and gives every derivative from the same nodes.
#pragma once

#include <algorithm>

#include "core/special/expansions.hpp"

namespace tmbpy::special {

// Beyond this the exponents below cancel to fewer than seven digits.
inline constexpr double largest_bessel_order = 1e8;

// Calls visit(t, cosh t, exp t, weight at t, weight at -t) for x > 0 and nu >= 0.
// K is exp(result - x) times half the sum of the weights.
template <int Order, class Visit>
double for_bessel_nodes(double x, double nu, Visit visit) {
  const double sharpness = x < 1e150 ? sqrt(x * x + nu * nu) : x, step = 0.72 / sqrt(sharpness + 9 + Order);
  const double peak = nu == 0 ? 0 : log1p((nu + nu * nu / (sharpness + x)) / x);
  const double height = nu * peak - nu * nu / (sharpness + x);
  const double skipped = sharpness < 15 ? 0 : std::max(0.0, peak - 55 / sharpness - sqrt(110 / sharpness));
  const double first = std::floor(skipped / step);

  // With cosh t - 1, which a large x would otherwise cancel.
  struct Hyperbolic {
    double excess, sine;
  };
  const auto hyperbolic = [](double t) {
    const double up = expm1(t), down = up / (1 + up);
    return Hyperbolic{0.5 * up * down, 0.5 * (up + down)};
  };
  const Hyperbolic by = hyperbolic(step);
  Hyperbolic at = first == 0 ? Hyperbolic{0, 0} : hyperbolic(first * step);
  const double decay = exp(-2 * nu * step);
  double mirror = first == 0 ? 1 : exp(-2 * nu * first * step);
  for (double k = first;; k++) {
    const double t = k * step, exponent = nu * t - height - x * at.excess;
    if (!(t <= peak || exponent > -37 - 3 * Order) || t > 710) break;
    const double weight = exp(exponent) * (k == 0 ? 0.5 * step : step);
    visit(t, 1 + at.excess, 1 + at.excess + at.sine, weight, weight * mirror);
    mirror *= decay;
    at = {at.excess + by.excess + at.excess * by.excess + at.sine * by.sine,
          at.sine + by.sine + at.sine * by.excess + at.excess * by.sine};
  }
  return height;
}

// K(x, nu) exp(growth x)
template <class T>
T scaled_bessel_k(const T& x, const T& nu, double growth) {
  if (!(value(x) >= 0 && abs(value(nu)) <= largest_bessel_order)) return undefined<T>();
  if (value(x) < 1e-300 || value(x) == INFINITY) return value(x) < 1 ? INFINITY : 0;
  ExponentialSum<order_of<T>> sum;
  const double height = for_bessel_nodes<order_of<T>>(
      value(x), abs(value(nu)), [&](double t, double cosh_t, double, double weight, double mirrored) {
        sum.add(0.5 * weight, growth - cosh_t, sum.linear(t));
        sum.add(0.5 * mirrored, growth - cosh_t, sum.linear(-t));
      });
  return sum.at(offset(x), value(nu) < 0 ? -offset(nu) : offset(nu)) * exp(height + (growth - 1) * value(x));
}

}  // namespace tmbpy::special
