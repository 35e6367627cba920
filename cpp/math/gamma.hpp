// The log gamma function and its derivatives at positive arguments, for scalars and SIMD vectors alike.
// Small arguments are shifted up by the recurrence, to where Stirling's series is exact to rounding.
#pragma once

#include <array>
#include <cmath>

namespace tmbpy::gamma {

inline constexpr int shift = 10, terms = 8, orders = 6;

inline constexpr double bernoulli[terms] = {1. / 6,  -1. / 30,     1. / 42, -1. / 30,
                                            5. / 66, -691. / 2730, 7. / 6,  -3617. / 510};  // B2, B4, ...

constexpr double factorial(int n) { return n <= 1 ? 1 : n * factorial(n - 1); }

// Row n + 1 has B(2k) (2k + n - 1)! / (2k)!, the series of order n; order -1 is log gamma itself.
inline constexpr auto series = [] {
  std::array<std::array<double, terms>, orders + 1> table{};
  for (int n = -1; n < orders; n++)
    for (int k = 1; k <= terms; k++)
      table[n + 1][k - 1] = bernoulli[k - 1] * factorial(2 * k + n - 1) / factorial(2 * k);
  return table;
}();

// xsimd's own are found by argument-dependent lookup.
inline double select(bool condition, double yes, double no) { return condition ? yes : no; }
inline bool any(bool condition) { return condition; }

template <class V>
V sum_series(int order, V inverse_square) {
  const double* coefficients = &series[order + 1][0];
  V total(coefficients[terms - 1]);
  for (int k = terms - 1; k-- > 0;) total = total * inverse_square + coefficients[k];
  return total;
}

template <class V>
V power(V x, int exponent) {
  V result(1.0);
  for (int i = 0; i < exponent; i++) result *= x;
  return result;
}

template <class V>
V stirling(V x) {
  using std::log;
  return (x - 0.5) * log(x) - x + 0.918938533204672741780;
}

// The error is about 5e-15 in absolute terms near the zeros at 1 and 2.
template <class V>
V log_gamma(V x) {
  using std::log;
  const auto small = x < V(shift);
  const V z = select(small, x + double{shift}, x), inverse = 1.0 / z;
  const V shifted = stirling(z) + inverse * sum_series(-1, inverse * inverse);
  if (!any(small)) return shifted;
  V product = x;
  for (int k = 1; k < shift; k++) product *= x + static_cast<double>(k);
  return shifted - log(select(small, product, V(1.0)));
}

template <class V>
V polygamma(V x, int order) {
  using std::log;
  const auto small = x < V(shift);
  const V z = select(small, x + double{shift}, x), inverse = 1.0 / z, leading = power(inverse, order);
  V steps(0.0);
  if (any(small))
    for (int k = shift; k-- > 0;) steps += power(1.0 / (x + static_cast<double>(k)), order + 1);
  const V total = leading * inverse * inverse * sum_series(order, inverse * inverse) +
                  factorial(order) * (0.5 * leading * inverse + select(small, steps, V(0.0))) +
                  (order == 0 ? -log(z) : factorial(order - 1) * leading);
  return order % 2 ? total : -total;
}

// A derivative of log gamma less Stirling's formula. It vanishes as x grows, so differences of it do not cancel.
template <class V>
V stirling_error(V x, int derivative) {
  using std::log;
  const auto small = x < V(shift);
  const V inverse = 1.0 / x, leading = power(inverse, derivative);
  const double sign = derivative % 2 ? -1 : 1;
  const V by_series = sign * leading * inverse * sum_series(derivative - 1, inverse * inverse);
  if (!any(small)) return by_series;
  const V formula = derivative == 0 ? stirling(x)
                    : derivative == 1
                        ? log(x) - 0.5 * inverse
                        : sign * leading * (factorial(derivative - 2) * x + factorial(derivative - 1) / 2);
  return select(small, (derivative == 0 ? log_gamma(x) : polygamma(x, derivative - 1)) - formula, by_series);
}

}  // namespace tmbpy::gamma
