// Tools for code that is written once, for doubles and for jets.
#pragma once

#include <cmath>
#include <type_traits>

#include "math/jet.hpp"

namespace tmbpy::special {

using std::abs, std::atan, std::cos, std::exp, std::expm1, std::log, std::log1p, std::pow, std::sin, std::sqrt;

// `Body` takes an array of `Arity` numbers and has derivatives in the first `Active`.
template <int Arity, int Active, auto Body>
constexpr abi::Function function_of() {
  constexpr unsigned mask = (1u << Active) - 1;
  return {Arity, mask, [](const double* x, int order, double* coefficients) -> const char* {
            expand_in_jets<Arity, mask>(Body, x, order, coefficients);
            return nullptr;
          }};
}

template <class T>
inline constexpr int order_of = 0;
template <int Variables, int Order>
inline constexpr int order_of<Jet<Variables, Order>> = Order;

inline double value(double x) { return x; }
inline double offset(double) { return 0; }

template <int Variables, int Order>
double value(const Jet<Variables, Order>& x) {
  return x.value();
}

template <int Variables, int Order>
Jet<Variables, Order> offset(const Jet<Variables, Order>& x) {
  return x.offset();
}

// NaN in the value and in every derivative.
template <class T>
T undefined() {
  return T(1) * double{NAN};
}

template <class T>
bool is_positive(const T& x) {
  return value(x) > 0 && value(x) < INFINITY;
}

template <class T>
T log_gamma(const T& x) {
  return apply(Op::lgamma, x, x);
}

template <class T>
T stirling_error(const T& x) {
  return apply(Op::stirling_error, x, T(0));
}

// In every coefficient: a continued fraction that ends at whole arguments goes on in its derivatives.
template <class T>
bool is_negligible(const T& term, const T& sum) {
  if constexpr (is_jet<T>) {
    for (int k = 0; k < T::size; k++)
      if (!is_negligible(term.coefficients[k], sum.coefficients[k])) return false;
    return true;
  } else {
    return !(abs(term) > 1e-16 * abs(sum));
  }
}

template <class T>
struct FractionStep {
  T numerator, denominator;
};

// 1 / (first + a1 / (b1 + a2 / (b2 + ...))), by Steed's method. `step(n)` gives an and bn.
template <class T, class Step>
[[gnu::flatten]] T inverse_fraction(const T& first, Step step) {
  T inverse = 1.0 / first, term = inverse, sum = term;
  for (int n = 1; n < 5000; n++) {
    const FractionStep<T> next = step(static_cast<double>(n));
    const T carried = next.numerator * inverse;
    inverse = 1.0 / (next.denominator + carried);
    term *= -carried * inverse;
    sum += term;
    if (is_negligible(term, sum)) return sum;
  }
  return undefined<T>();
}

// The Taylor coefficients of exp(f - f(0)), from those of f.
template <std::size_t Size>
std::array<double, Size> exp_of_offset(const std::array<double, Size>& f) {
  std::array<double, Size> series{1};
  if constexpr (Size > 1) series[1] = f[1];
  if constexpr (Size > 2) series[2] = f[2] + 0.5 * f[1] * f[1];
  if constexpr (Size > 3) series[3] = f[3] + f[1] * (f[2] + f[1] * f[1] * (1.0 / 6));
  return series;
}

// The expansion in u and v of a sum of terms `weight * exp(rate * u + f(v) - f(0))`. It is much cheaper than jets.
template <int Order>
class ExponentialSum {
 public:
  using Series = std::array<double, Order + 1>;

  [[gnu::always_inline]] void add(double weight, double rate, const Series& f) {
    const Series in_u = exp_of_offset(linear(rate)), in_v = exp_of_offset(f);
#pragma GCC unroll 4
    for (int i = 0; i <= Order; i++)
#pragma GCC unroll 4
      for (int j = 0; i + j <= Order; j++) sums_[i][j] += weight * in_u[i] * in_v[j];
  }

  static Series linear(double slope) {
    Series series{};
    if constexpr (Order > 0) series[1] = slope;
    return series;
  }

  double coefficient(int i, int j) const { return sums_[i][j]; }

  // `u` and `v` are offsets: their values are zero.
  template <class T>
  T at(const T& u, const T& v) const {
    T total = sums_[Order][0];
    for (int i = Order - 1; i >= 0; i--) {
      T row = sums_[i][Order - i];
      for (int j = Order - i - 1; j >= 0; j--) row = row * v + sums_[i][j];
      total = total * u + row;
    }
    return total;
  }

 private:
  double sums_[Order + 1][Order + 1] = {};
};

}  // namespace tmbpy::special
