// Special functions of one scalar type. functions.hpp gives them the names that templates call.
#pragma once

#include <cfloat>

#include "math/normal.hpp"
#include "math/number.hpp"
#include "tmbpy/calls.hpp"
#include "tmbpy/cppad_names.hpp"

namespace tmbpy::model {

using normal::log_sqrt_two_pi;

template <class Type>
Type apply_unary(Op op, const Type& x) {
  return apply(op, x, x);
}

// These give 1 or 0, and record no branch.
template <class Type>
Type is_below(const Type& x, double limit) {
  return apply(Op::less, x, Type(limit));
}

template <class Type>
Type is_at(const Type& x, double point) {
  return apply(Op::equal, x, Type(point));
}

template <class Type>
Type nan_if(const Type& condition, const Type& value) {
  return value + apply(Op::mulz, condition, Type(NAN));
}

// log(1 + exp(x))
template <class Type>
Type softplus(const Type& x) {
  return apply(Op::log_add_exp, x, Type(0));
}

template <class Type>
Type log_pnorm(const Type& x) {
  return apply_unary(Op::log_normal_cdf, x);
}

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
Type log_choose(const Type& n, const Type& k) {
  return lgamma(n + 1.0) - lgamma(k + 1.0) - lgamma(n - k + 1.0);
}

// The log of the series W in Tweedie's density.
template <class Type>
Type tweedie_log_series(const Type& y, const Type& phi, const Type& p) {
  const Type alpha = (2.0 - p) / (p - 1.0);
  const Type theta = alpha * log(y) - (alpha * log(p - 1.0) + log(2.0 - p) + (1.0 + alpha) * log(phi));
  return call_special<Type>(abi::Special::tweedie_log_sum, {theta, alpha});
}

namespace formula {

template <class Type>
Type invlogit(const Type& x) {
  return 1.0 / (1.0 + exp(-x));
}

template <class Type>
Type logit(const Type& p) {
  return log(p / (1.0 - p));
}

template <class Type>
Type squeeze(const Type& u) {
  return (1 - DBL_EPSILON) * u + 0.5 * DBL_EPSILON;
}

template <class Type>
Type logspace_add(const Type& logx, const Type& logy) {
  return apply(Op::log_add_exp, logx, logy);
}

template <class Type>
Type logspace_sub(const Type& logx, const Type& logy) {
  return logx + apply(Op::mulz, 1.0 - is_at(logy, -INFINITY), apply_unary(Op::log1m_exp, Type(logy - logx)));
}

template <class Type>
Type lfactorial(const Type& x) {
  return lgamma(x + 1.0);
}

template <class Type>
Type lgamma_approx(const Type& x) {
  return lgamma(x);
}

template <class Type>
Type lbeta(const Type& a, const Type& b) {
  const Type ascending = apply(Op::less, a, b), smaller = choose(ascending, a, b);
  return lgamma(smaller) - log_gamma_ratio(choose(ascending, b, a), smaller);
}

// The quotient below is never larger than 1.
template <class Type>
Type atan2(const Type& y, const Type& x) {
  const Type steep = apply(Op::less, apply_unary(Op::abs, x), apply_unary(Op::abs, y));
  const Type quarter = M_PI_2 - M_PI * is_below(y, 0);
  const Type angle = atan(apply(Op::mulz, choose(steep, Type(-x), y), 1.0 / choose(steep, y, x)));
  return angle + quarter * choose(steep, Type(1), Type(2.0 * is_below(x, 0)));
}

template <class Type>
Type besselI(const Type& x, const Type& nu) {
  return call_special<Type>(abi::Special::bessel_i, {x, nu, Type(0)});
}

template <class Type>
Type besselK(const Type& x, const Type& nu) {
  return call_special<Type>(abi::Special::bessel_k, {x, nu, Type(0)});
}

template <class Type>
Type besselJ(const Type& x, const Type& nu) {
  return call_special<Type>(abi::Special::bessel_j, {x, nu});
}

template <class Type>
Type besselY(const Type& x, const Type& nu) {
  return call_special<Type>(abi::Special::bessel_y, {x, nu});
}

template <class Type>
Type matern(const Type& u, const Type& phi, const Type& kappa) {
  return call_special<Type>(abi::Special::matern, {u / phi, kappa});
}

template <class Type>
Type compois_calc_logZ(const Type& loglambda, const Type& nu) {
  return call_special<Type>(abi::Special::compois_log_sum, {loglambda, nu});
}

template <class Type>
Type compois_calc_loglambda(const Type& logmean, const Type& nu) {
  return call_special<Type>(abi::Special::compois_theta, {logmean, nu});
}

template <class Type>
Type combinom_calc_logZ(const Type& logitp, const Type& nu, const Type& size) {
  return call_special<Type>(abi::Special::combinom_log_sum, {logitp, nu, size});
}

template <class Type>
Type combinom_calc_logitp(const Type& mean, const Type& nu, const Type& size) {
  return call_special<Type>(abi::Special::combinom_theta, {mean, nu, size});
}

}  // namespace formula
}  // namespace tmbpy::model
