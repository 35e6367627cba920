// The Bessel functions I, J and Y of real order. Negative orders are reflected.
#include <numbers>

#include "core/special/bessel_k.hpp"
#include "core/special/families.hpp"

namespace tmbpy::special {
namespace {

using std::numbers::pi;

// These bound the lengths of the recurrence in the order and of I's series.
constexpr double largest_order = 1e5, largest_argument_of_i = 1e7;

template <class T>
T times(const T& a, const T& b) {
  return apply(Op::mulz, a, b);
}

// Exactly zero at whole numbers, where it multiplies something huge.
template <class T>
T sin_pi(const T& x) {
  const double whole = std::round(value(x));
  return sin(pi * (x - whole)) * (std::fmod(whole, 2) == 0 ? 1 : -1);
}

// (x / value(x))^power by the binomial series, whose coefficients vanish exactly at whole powers.
template <class T>
T relative_power(const T& x, const T& power) {
  T total = 1;
  for (int k = order_of<T>; k > 0; k--) total = 1.0 + times(total * (power - (k - 1.0)) / k, offset(x) / value(x));
  return total;
}

// The series of I (sign 1) or of J (sign -1), times exp(-decay x). It is summed outwards from its largest term.
template <class T>
T power_series(const T& x, const T& nu, double sign, double decay) {
  const double at = value(x), order = value(nu);
  const T square = 0.25 * sign * x * x;
  if (at == 0) {
    if (order > abi::highest_order) return 0;
    return pow(0.5 * x, order) * (1.0 + square / (order + 1)) * exp(-decay * x - log_gamma(order + 1));
  }
  const double largest = at < 2 ? 0 : std::floor(0.5 * (std::hypot(at, order) - order));
  T sum = 1, term = 1;
  for (double k = largest + 1; k < largest + 3 || !is_negligible(term, sum); k++)
    sum += term *= square / (k * (nu + k));
  term = 1;
  for (double k = largest; k > 0 && !is_negligible(term, sum); k--) sum += term *= k * (nu + k) / square;
  const T power = nu + 2 * largest;
  const T log_size = power * log(0.5 * at) - log_gamma(nu + (largest + 1)) - log_gamma(largest + 1) - decay * x;
  return times(exp(log_size), times(relative_power(x, power), sum));
}

template <class T>
T scaled_i(const T& x, const T& nu, double decay) {
  if (!(value(x) >= 0 && abs(value(nu)) <= largest_order)) return undefined<T>();
  if (value(x) > largest_argument_of_i) return decay == 0 ? INFINITY : undefined<T>();
  if (value(nu) >= 0) return power_series(x, nu, 1, decay);
  return power_series(x, -nu, 1, decay) - times(2 / pi * sin_pi(nu), scaled_bessel_k(x, nu, -decay));
}

template <class T>
struct Cylinder {
  T j, y;
};

// For 0 <= nu < 2, by Hankel's integral of exp(-u) (u + i u^2 / 2x)^(nu - 1/2), with the trapezoidal rule in log u.
template <class T>
Cylinder<T> by_integral(const T& x, const T& nu) {
  constexpr double step = 0.1875;
  const T power = nu - 0.5, log_twice = log(2.0 * x);
  const double lowest = std::min(0.0, value(log_twice)) - (40 + 5 * order_of<T>) / (value(nu) + 0.5);
  T real = 0, imaginary = 0;
  for (double s = 4.25; s > lowest; s -= step) {
    const T log_slope = s - log_twice;
    const T size = exp(s - exp(s) + power * (s + 0.5 * apply(Op::log_add_exp, 2.0 * log_slope, T(0))));
    const T angle = power * (value(log_slope) < 0 ? atan(exp(log_slope)) : 0.5 * pi - atan(exp(-log_slope)));
    real += size * cos(angle);
    imaginary += size * sin(angle);
  }
  // Two turns, so that x is not rounded.
  Cylinder<T> result{real, imaginary};
  for (const T& turn : {x, T(-0.5 * pi * (nu + 0.5))})
    result = {result.j * cos(turn) - result.y * sin(turn), result.j * sin(turn) + result.y * cos(turn)};
  const T factor = step * sqrt(2 / pi / x) * exp(-log_gamma(nu + 0.5));
  return {factor * result.j, factor * result.y};
}

template <class T>
Cylinder<T> cylinder(const T& x, const T& nu) {
  if (!(value(x) >= 0 && abs(value(nu)) <= largest_order)) return {undefined<T>(), undefined<T>()};
  if (value(x) == INFINITY) return {0, 0};
  if (value(nu) < 0) {
    const auto [j, y] = cylinder<T>(x, -nu);
    const T sine = sin_pi(nu), cosine = sin_pi(nu + 0.5);
    return {times(cosine, j) + times(sine, y), times(cosine, y) - times(sine, j)};
  }
  if (value(x) == 0) return {power_series(x, nu, -1, 0), -INFINITY};

  const double whole = std::floor(value(nu));
  const T base = nu - whole, inverse = 2.0 / x;
  Cylinder<T> at = by_integral(x, base), next = by_integral<T>(x, base + 1.0);
  for (double k = 1; k <= whole; k++) {
    if (std::isinf(value(next.y))) return {0, -INFINITY};
    const T factor = (base + k) * inverse;
    at = std::exchange(next, {factor * next.j - at.j, factor * next.y - at.y});
  }
  if (value(x) < 2) return {power_series(x, nu, -1, 0), at.y};
  if (value(x) >= value(nu)) return at;
  // Upwards, J is now lost beside Y. Its ratio to the next order and the Wronskian recover it.
  const T ratio = inverse_fraction<T>((nu + 1.0) * inverse,
                                      [&](double n) { return FractionStep<T>{-1, (nu + (n + 1)) * inverse}; });
  return {inverse / (pi * (ratio * at.y - next.y)), at.y};
}

}  // namespace

const abi::Function bessel_i =
    function_of<3, 2, [](const auto* x) { return scaled_i(x[0], x[1], value(x[2]) != 0); }>();
const abi::Function bessel_j = function_of<2, 2, [](const auto* x) { return cylinder(x[0], x[1]).j; }>();
const abi::Function bessel_y = function_of<2, 2, [](const auto* x) { return cylinder(x[0], x[1]).y; }>();

}  // namespace tmbpy::special
