// Truncated Taylor polynomials. They differentiate code whose steps depend on its arguments, such as a series
// that is summed until it converges, which a tape cannot follow.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <numeric>
#include <utility>
#include <vector>

#include "abi/function.hpp"
#include "math/number.hpp"

namespace tmbpy {

// A product of up to three variables, in ascending order.
struct Monomial {
  int degree = 0;
  int factors[abi::highest_order] = {};
};

// The order of a polynomial's coefficients: by degree, and then as in a dictionary.
template <class Visit>
constexpr void for_monomials(int variables, int order, Visit visit) {
  visit(Monomial{});
  for (int degree = 1; degree <= order; degree++)
    for (int i = 0; i < variables; i++)
      for (int j = i; j < (degree > 1 ? variables : i + 1); j++)
        for (int k = j; k < (degree > 2 ? variables : j + 1); k++) visit(Monomial{degree, {i, j, k}});
}

constexpr int monomial_count(int variables, int order) {
  return order == 0 ? 1 : monomial_count(variables, order - 1) * (variables + order) / order;
}

// `coefficient(k)` and `offset(i)` give values of type T.
template <class T, class Coefficient, class Offset>
T polynomial(int variables, int order, Coefficient coefficient, Offset offset) {
  T total(0);
  int position = 0;
  for_monomials(variables, order, [&](const Monomial& monomial) {
    T power(1);
    for (int i = 0; i < monomial.degree; i++) power = power * offset(monomial.factors[i]);
    total = total + apply(Op::mulz, coefficient(position++), power);
  });
  return total;
}

template <int Variables, int Order>
struct Jet : Number<Jet<Variables, Order>> {
  static constexpr int variables = Variables, order = Order, size = monomial_count(Variables, Order);

  [[gnu::always_inline]] Jet(double constant = 0) : coefficients{constant} {}
  Jet(double at, int variable) : coefficients{at} {
    if constexpr (Order > 0) coefficients[1 + variable] = 1;
  }

  // One by one: a wide copy of numbers that were just stored singly would stall until they reach the cache.
  [[gnu::always_inline]] Jet(const Jet& other) { *this = other; }
  [[gnu::always_inline]] Jet& operator=(const Jet& other) {
#pragma GCC unroll 100
    for (int k = 0; k < size; k++) coefficients[k] = other.coefficients[k];
    return *this;
  }

  double value() const { return coefficients[0]; }
  // The jet less its value.
  Jet offset() const {
    Jet rest = *this;
    rest.coefficients[0] = 0;
    return rest;
  }
  [[gnu::always_inline]] bool is_constant() const {
#pragma GCC unroll 100
    for (int k = 1; k < size; k++)
      if (coefficients[k] != 0) return false;
    return true;
  }

  // The derivatives of the highest order, each as often as its variables can be ordered. The name is TMB's.
  std::vector<double> getDeriv() const {
    std::vector<double> derivatives(static_cast<std::size_t>(std::pow(Variables, Order)));
    int position = 0;
    for_monomials(Variables, Order, [&](Monomial monomial) {
      const double coefficient = coefficients[position++];
      if (monomial.degree < Order) return;
      std::array<int, Order> places;
      std::iota(places.begin(), places.end(), 0);
      do {
        int flat = 0;
        for (const int place : places) flat = flat * Variables + monomial.factors[place];
        derivatives[flat] += coefficient;
      } while (std::next_permutation(places.begin(), places.end()));
    });
    return derivatives;
  }

  // f(this), from the Taylor coefficients of f at this value.
  Jet compose(const std::array<double, Order + 1>& series) const {
    const Jet step = offset();
    Jet total = step.map([&](double x) { return mulz(x, series[Order]); });
    for (int k = Order - 1; k > 0; k--) total = (total + series[k]).template times<true>(step);
    total.coefficients[0] = series[0];
    return total;
  }

  [[gnu::always_inline]] Jet apply(Op op, double other) const {
    if (op == Op::mul || op == Op::div) return map([&](double x) { return op == Op::mul ? x * other : x / other; });
    Jet sum = *this;
    sum.coefficients[0] += op == Op::add ? other : -other;
    return sum;
  }

  [[gnu::always_inline]] Jet apply(Op op, const Jet& other) const {
    switch (op) {
      case Op::add:
      case Op::sub: {
        Jet sum = *this;
#pragma GCC unroll 100
        for (int k = 0; k < size; k++)
          sum.coefficients[k] += op == Op::add ? other.coefficients[k] : -other.coefficients[k];
        return sum;
      }
      case Op::neg: return apply(Op::mul, -1.0);
      case Op::mul: return times<false>(other);
      case Op::mulz: return times<true>(other);
      case Op::div: return over(other);
      default: return function(op, other);
    }
  }

  // Those of `op` in its first operand, by integrating the series of its derivative.
  static std::array<double, Order + 1> series(Op op, double a, double b) {
    if constexpr (Order == 0) {
      return {evaluate(op, a, b)};
    } else {
      using Lower = Jet<1, Order - 1>;
      Lower result;
      result.coefficients = Lower::series(op, a, b);
      const Lower slope = pullback<Absorbing<Lower>>(op, {1}, {Lower(a, 0)}, {b}, {result}).first.x;
      std::array<double, Order + 1> terms{result.value()};
      for (int k = 0; k < Order; k++) terms[k + 1] = slope.coefficients[k] / (k + 1);
      return terms;
    }
  }

  std::array<double, size> coefficients;

 private:
  struct Term {
    int to, left, right;
  };

  // Ordered by `to`, and within that with the term of the constant on the right last.
  static constexpr auto terms() {
    // A monomial's exponents, as the digits of one number.
    std::array<long long, size> codes{};
    int count = 0;
    for_monomials(Variables, Order, [&](const Monomial& monomial) {
      for (int i = 0; i < monomial.degree; i++) codes[count] += 1LL << 3 * monomial.factors[i];
      count++;
    });
    std::array<Term, monomial_count(2 * Variables, Order)> found{};
    count = 0;
    for (int to = 0; to < size; to++)
      for (int left = 0; left <= to; left++)
        for (int right = 0; right <= to; right++)
          if (codes[left] + codes[right] == codes[to]) found[count++] = {to, left, right};
    return found;
  }

  template <class Function>
  [[gnu::always_inline]] Jet map(Function function) const {
    Jet result;
#pragma GCC unroll 100
    for (int k = 0; k < size; k++) result.coefficients[k] = function(coefficients[k]);
    return result;
  }

  template <bool absorbs>
  [[gnu::always_inline]] Jet times(const Jet& other) const {
    static constexpr auto table = terms();
    Jet product;
#pragma GCC unroll 100
    for (std::size_t k = 0; k < table.size(); k++) {
      const double a = coefficients[table[k].left], b = other.coefficients[table[k].right];
      product.coefficients[table[k].to] += absorbs ? mulz(a, b) : a * b;
    }
    return product;
  }

  [[gnu::always_inline]] Jet over(const Jet& other) const {
    static constexpr auto table = terms();
    Jet quotient = *this;
    const double inverse = 1 / other.value();
    quotient.coefficients[0] = value() / other.value();
#pragma GCC unroll 100
    for (std::size_t k = 1; k < table.size(); k++) {
      const auto [to, left, right] = table[k];
      double& entry = quotient.coefficients[to];
      entry = right == 0 ? entry * inverse : entry - quotient.coefficients[left] * other.coefficients[right];
    }
    return quotient;
  }

  // At first order the derivative's rule folds into the caller.
  [[gnu::always_inline]] Jet function(Op op, const Jet& other) const {
    if (Order > 1 || is_binary(op)) return composed_function(op, other);
    const double result = op == Op::exp   ? std::exp(value())
                          : op == Op::log ? std::log(value())
                                          : evaluate(op, value(), 0);
    if (is_constant()) return result;
    const double slope = pullback<Absorbing<double>>(op, {1}, {value()}, {0}, {result}).first.x;
    Jet line = map([&](double x) { return mulz(x, slope); });
    line.coefficients[0] = result;
    return line;
  }

  Jet composed_function(Op op, const Jet& other) const {
    if (op == Op::pow && !other.is_constant()) return exp(other.template times<true>(log(*this)));
    if (op == Op::log_add_exp && !other.is_constant())
      return value() < other.value() ? other + (*this - other).function(op, 0)
                                     : *this + (other - *this).function(op, 0);
    if (is_constant()) return evaluate(op, value(), other.value());
    return compose(Jet<1, Order>::series(op, value(), other.value()));
  }
};

template <class T>
constexpr bool is_jet = false;
template <int Variables, int Order>
constexpr bool is_jet<Jet<Variables, Order>> = true;

// abi::Function::taylor for `body`, which takes an array of `Arity` doubles or jets.
template <int Arity, unsigned Active, int Order = abi::highest_order, class Body>
void expand_in_jets(Body body, const double* x, int order, double* coefficients) {
  if constexpr (Order == 0) {
    *coefficients = body(x);
  } else if (order < Order) {
    expand_in_jets<Arity, Active, Order - 1>(body, x, order, coefficients);
  } else {
    using T = Jet<__builtin_popcount(Active), Order>;
    T arguments[Arity];
    for (int i = 0, variable = 0; i < Arity; i++) arguments[i] = Active >> i & 1 ? T(x[i], variable++) : T(x[i]);
    const T result = body(static_cast<const T*>(arguments));
    for (const double coefficient : result.coefficients) *coefficients++ = coefficient;
  }
}

}  // namespace tmbpy
