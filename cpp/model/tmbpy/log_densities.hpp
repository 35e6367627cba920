// The log densities of scalars, in R's parameterisations. CppAD::azmul makes 0 * log(0) zero at the edges.
#pragma once

#include "tmbpy/scalar.hpp"

namespace tmbpy::model {

inline constexpr double log_sqrt_two_pi = 0.918938533204672741780329736406;

template <class Type>
Type stirling_error(const Type& x) {
  return apply(Op::stirling_error, x, Type(0));
}

// lgamma(a + x) - lgamma(a), without the cancellation at large `a` that optimisers mistake for a better fit.
template <class Type>
Type log_gamma_ratio(const Type& a, const Type& x) {
  return (a - 0.5) * log1p(x / a) + x * (log(a + x) - 1.0) + (stirling_error(a + x) - stirling_error(a));
}

template <class Type>
struct LogDensity {
  using T = const Type&;
  static Type dnorm(T x, T mean, T sd);
  static Type dt(T x, T df);
  static Type dexp(T x, T rate);
  static Type dgamma(T x, T shape, T scale);
  static Type dbeta(T x, T shape1, T shape2);
  static Type dpois(T x, T lambda);
  static Type dbinom(T k, T size, T prob);
  static Type dnbinom(T x, T size, T prob);
  static Type dnbinom2(T x, T mu, T var);
};

template <class Type>
Type LogDensity<Type>::dnorm(T x, T mean, T sd) {
  const Type z = (x - mean) / sd;
  return -0.5 * (z * z) - (log(sd) + log_sqrt_two_pi);
}

template <class Type>
Type LogDensity<Type>::dt(T x, T df) {
  return log_gamma_ratio(0.5 * df, Type(0.5)) - 0.5 * log(M_PI * df) - 0.5 * (df + 1.0) * log1p(x * x / df);
}

template <class Type>
Type LogDensity<Type>::dexp(T x, T rate) {
  return CppAD::CondExpLt(x, Type(0), Type(-INFINITY), log(rate) - rate * x);
}

template <class Type>
Type LogDensity<Type>::dgamma(T x, T shape, T scale) {
  return CppAD::azmul(shape - 1.0, log(x)) - x / scale - (lgamma(shape) + shape * log(scale));
}

template <class Type>
Type LogDensity<Type>::dbeta(T x, T shape1, T shape2) {
  const Type log_beta = lgamma(shape1) + lgamma(shape2) - lgamma(shape1 + shape2);
  return CppAD::azmul(shape1 - 1.0, log(x)) + CppAD::azmul(shape2 - 1.0, log1p(-x)) - log_beta;
}

template <class Type>
Type LogDensity<Type>::dpois(T x, T lambda) {
  return CppAD::azmul(x, log(lambda)) - lambda - lgamma(x + 1.0);
}

template <class Type>
Type LogDensity<Type>::dbinom(T k, T size, T prob) {
  const Type log_choose = lgamma(size + 1.0) - lgamma(k + 1.0) - lgamma(size - k + 1.0);
  return CppAD::azmul(k, log(prob)) + CppAD::azmul(size - k, log1p(-prob)) + log_choose;
}

template <class Type>
Type LogDensity<Type>::dnbinom(T x, T size, T prob) {
  return log_gamma_ratio(size, x) - lgamma(x + 1.0) + size * log(prob) + CppAD::azmul(x, log1p(-prob));
}

template <class Type>
Type LogDensity<Type>::dnbinom2(T x, T mu, T var) {
  const Type size = mu * mu / (var - mu), odds = mu / size, log_inflation = log1p(odds);
  return log_gamma_ratio(size, x) - lgamma(x + 1.0) + CppAD::azmul(x, log(odds)) - (size + x) * log_inflation;
}

}  // namespace tmbpy::model
