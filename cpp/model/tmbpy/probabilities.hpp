// Distribution functions and quantiles of scalars, in R's parameterisations.
#pragma once

#include "tmbpy/special.hpp"

namespace tmbpy::model {

// Quantiles are asked for by their smaller tail. If p is pnorm(x), the graph then never rounds it to 1.
template <class Type>
struct SmallerTail {
  explicit SmallerTail(const Type& p) : is_upper(is_below(-p, -0.5)), probability(choose(is_upper, 1.0 - p, p)) {}

  static_assert(abi::upper_tail == 1);
  Type is_upper, probability;
};

}  // namespace tmbpy::model

namespace tmbpy::model::formula {

template <class Type>
Type pnorm(const Type& q, const Type& mean, const Type& sd) {
  return apply_unary(Op::normal_cdf, Type((q - mean) / sd));
}

template <class Type>
Type qnorm(const Type& p, const Type& mean, const Type& sd) {
  return mean + sd * apply_unary(Op::normal_quantile, p);
}

// The approximate normal distribution has the logit x (linear + cubic x^2).
inline constexpr double approximate_linear = M_SQRT2 * 993 / 880, approximate_cubic = M_SQRT1_2 * 89 / 880;

template <class Type>
Type pnorm_approx(const Type& x) {
  return apply_unary(Op::logistic, Type(x * (approximate_linear + approximate_cubic * x * x)));
}

template <class Type>
Type qnorm_approx(const Type& p) {
  const double size = 2 * std::sqrt(approximate_linear / (3 * approximate_cubic));
  return size * sinh(asinh(formula::logit(p) * (3 / (approximate_linear * size))) / 3.0);
}

template <class Type>
Type pexp(const Type& q, const Type& rate) {
  return choose(is_below(q, 0), Type(0), Type(-expm1(-rate * q)));
}

template <class Type>
Type qexp(const Type& p, const Type& rate) {
  return nan_if(is_below(p, 0), Type(-log1p(-p) / rate));
}

template <class Type>
Type pweibull(const Type& q, const Type& shape, const Type& scale) {
  return choose(is_below(q, 0), Type(0), Type(-expm1(-pow(q / scale, shape))));
}

template <class Type>
Type qweibull(const Type& p, const Type& shape, const Type& scale) {
  return nan_if(is_below(p, 0), Type(scale * pow(-log1p(-p), 1.0 / shape)));
}

template <class Type>
Type pgamma(const Type& q, const Type& shape, const Type& scale) {
  return nan_if(is_below(scale, 0), call_special<Type>(abi::Special::gamma_cdf, {q / scale, shape, Type(0)}));
}

template <class Type>
Type qgamma(const Type& p, const Type& shape, const Type& scale) {
  const SmallerTail tail(p);
  return nan_if(is_below(scale, 0), scale) *
         call_special<Type>(abi::Special::gamma_quantile, {tail.probability, shape, tail.is_upper});
}

template <class Type>
Type pbeta(const Type& q, const Type& shape1, const Type& shape2) {
  return call_special<Type>(abi::Special::beta_cdf, {q, shape1, shape2, Type(0)});
}

template <class Type>
Type qbeta(const Type& p, const Type& shape1, const Type& shape2) {
  const SmallerTail tail(p);
  return call_special<Type>(abi::Special::beta_quantile, {tail.probability, shape1, shape2, tail.is_upper});
}

template <class Type>
Type ppois(const Type& q, const Type& lambda) {
  return call_special<Type>(abi::Special::poisson_cdf, {lambda, q, Type(0)});
}

// Jones and Pewsey's (2009) sinh-arcsinh variable is this function of a standard normal one.
template <class Type>
Type norm2SHASHo(const Type& z, const Type& mu, const Type& sigma, const Type& nu, const Type& tau) {
  return mu + sigma * sinh((asinh(z) + nu) / tau);
}

template <class Type>
Type pSHASHo(const Type& q, const Type& mu, const Type& sigma, const Type& nu, const Type& tau, bool give_log) {
  return apply_unary(give_log ? Op::log_normal_cdf : Op::normal_cdf, Type(sinh(tau * asinh((q - mu) / sigma) - nu)));
}

template <class Type>
Type qSHASHo(const Type& p, const Type& mu, const Type& sigma, const Type& nu, const Type& tau, bool log_p) {
  return formula::norm2SHASHo(apply_unary(log_p ? Op::normal_quantile_of_log : Op::normal_quantile, p), mu, sigma, nu,
                              tau);
}

}  // namespace tmbpy::model::formula
