// Arithmetic for scalar types of our own, from one function that applies an operator.
#pragma once

#include <type_traits>

#include "math/pullback.hpp"
#include "math/scalar.hpp"

namespace tmbpy {

// Derivatives are mostly products, so those are spared a call.
[[gnu::always_inline]] inline double apply(Op op, double a, double b) {
  return op == Op::mulz ? mulz(a, b) : op == Op::div ? a / b : evaluate(op, a, b);
}

// T is made from a double and has `apply(op, other)`. If it is compared, it has `value()` too.
template <class T>
struct Number {
  friend T apply(Op op, const T& a, const T& b) { return a.apply(op, b); }
  [[gnu::always_inline]] friend T operator-(const T& a) { return a.apply(Op::neg, a); }
  friend T operator+(const T& a) { return a; }
  friend T pow(const T& a, const T& b) { return a.apply(Op::pow, b); }
  friend T pow(const T& a, int b) { return a.apply(Op::pow, T(b)); }
  friend T pow(const T& a, double b) { return a.apply(Op::pow, T(b)); }
  friend T fabs(const T& a) { return a.apply(Op::abs, a); }

#define TMBPY_ARITHMETIC(sign, op)                                                                     \
  [[gnu::always_inline]] friend T operator sign(const T& a, const T& b) { return a.apply(Op::op, b); } \
  [[gnu::always_inline]] friend T operator sign(const T& a, double b) { return a.apply(Op::op, b); }   \
  [[gnu::always_inline]] friend T& operator sign## = (T & a, const T& b) { return a = a sign b; }      \
  [[gnu::always_inline]] friend T& operator sign## = (T & a, double b) { return a = a sign b; }
  TMBPY_ARITHMETIC(+, add)
  TMBPY_ARITHMETIC(-, sub)
  TMBPY_ARITHMETIC(*, mul)
  TMBPY_ARITHMETIC(/, div)
#undef TMBPY_ARITHMETIC
  [[gnu::always_inline]] friend T operator*(double a, const T& b) { return b * a; }

#define TMBPY_COMPARISON(sign) \
  friend bool operator sign(const T& a, const T& b) { return a.value() sign b.value(); }
  TMBPY_COMPARISON(<)
  TMBPY_COMPARISON(<=)
  TMBPY_COMPARISON(>)
  TMBPY_COMPARISON(>=)
  TMBPY_COMPARISON(==)
  TMBPY_COMPARISON(!=)
#undef TMBPY_COMPARISON

#define TMBPY_FUNCTION(name) \
  [[gnu::always_inline]] friend T name(const T& a) { return a.apply(Op::name, a); }
  TMBPY_C_FUNCTIONS(TMBPY_FUNCTION)
  TMBPY_FUNCTION(sign)
  TMBPY_FUNCTION(lgamma)
#undef TMBPY_FUNCTION
};

template <class T>
constexpr bool is_number = std::is_base_of_v<Number<T>, T>;

// `condition` is 1 or 0. The side not taken reaches neither the value nor a derivative.
template <class T>
T choose(const T& condition, const T& yes, const T& no) {
  return apply(Op::mulz, condition, yes) + apply(Op::mulz, T(1) - condition, no);
}

// Any scalar, with the arithmetic that `pullback` asks for.
template <class T>
struct Absorbing {
  T x;

  Absorbing number(double value) const { return {T(value)}; }
  Absorbing apply(Op op, const Absorbing& other) const {
    using tmbpy::apply;
    return {apply(op, x, other.x)};
  }
  Absorbing apply(Op op) const { return apply(op, *this); }
  Absorbing operator-() const { return {-x}; }
  Absorbing operator+(const Absorbing& other) const { return {x + other.x}; }
  Absorbing operator*(const Absorbing& other) const { return apply(Op::mulz, other); }
};

}  // namespace tmbpy
