// The special functions under the names in TMB's `atomic` namespace, which packages call directly.
#pragma once

#include "tmbpy/draws.hpp"
#include "tmbpy/log_densities.hpp"
#include "tmbpy/probabilities.hpp"

namespace tmbpy::model {

inline void check_atomic_size(const char* name, std::size_t size, std::size_t needed) {
  if (size < needed) fail_sizes(name, {static_cast<std::ptrdiff_t>(size), 1}, {static_cast<std::ptrdiff_t>(needed), 1});
}

// In TMB a further last element asks for derivatives in place of the value.
template <class Type>
void check_value_is_asked(const char* name, const CppAD::vector<Type>& x, std::size_t count) {
  if (x.size() > count && asDouble(x[count]) != 0)
    fail(std::string("tmbpy does not support ") + name + " with an order of derivative other than 0");
}

template <class Type>
Type log_gamma_derivative(const Type& x, const Type& order) {
  const double n = asDouble(order);
  return n == 0 ? apply_unary(Op::lgamma, x) : apply(Op::polygamma, x, Type(n - 1));
}

// exp(log_factor) times the integral of t^(shape - 1) exp(-t) up to y.
template <class Type>
Type scaled_incomplete_gamma(const Type& y, const Type& shape, const Type& order, const Type& log_factor) {
  if (asDouble(order) != 0) fail("tmbpy does not support atomic::D_incpl_gamma_shape with an order other than 0");
  return exp(log_factor + lgamma(shape)) * formula::pgamma(y, shape, Type(1));
}

inline double tail_code(int lower_tail, int log_p) {
  return (lower_tail ? 0 : abi::upper_tail) + (log_p ? abi::log_probability : 0);
}

}  // namespace tmbpy::model

namespace atomic {

// Each takes its arguments in one vector `x`, and gives a vector of one element.
#define TMBPY_PACKED(name, count, ...)                                   \
  template <class Type>                                                  \
  CppAD::vector<Type> name(const CppAD::vector<Type>& x) {               \
    using namespace tmbpy::model;                                        \
    check_atomic_size("atomic::" #name, x.size(), count);                \
    check_value_is_asked("atomic::" #name, x, count);                    \
    CppAD::vector<Type> result(1);                                       \
    result[0] = __VA_ARGS__;                                             \
    return result;                                                       \
  }                                                                      \
  template <class Type>                                                  \
  void name(const CppAD::vector<Type>& x, CppAD::vector<Type>& result) { \
    result[0] = name(x)[0];                                              \
  }
TMBPY_PACKED(pnorm1, 1, apply_unary(tmbpy::Op::normal_cdf, x[0]))
TMBPY_PACKED(qnorm1, 1, apply_unary(tmbpy::Op::normal_quantile, x[0]))
TMBPY_PACKED(D_lgamma, 2, log_gamma_derivative(x[0], x[1]))
TMBPY_PACKED(D_incpl_gamma_shape, 4, scaled_incomplete_gamma(x[0], x[1], x[2], x[3]))
TMBPY_PACKED(inv_incpl_gamma, 3, formula::qgamma(x[0] * exp(-x[2] - lgamma(x[1])), x[1], Type(1)))
TMBPY_PACKED(lbeta, 2, formula::lbeta(x[0], x[1]))
TMBPY_PACKED(ppois, 2, formula::ppois(x[0], x[1]))
TMBPY_PACKED(pbeta, 3, formula::pbeta(x[0], x[1], x[2]))
TMBPY_PACKED(bessel_i, 2, formula::besselI(x[0], x[1]))
TMBPY_PACKED(bessel_j, 2, formula::besselJ(x[0], x[1]))
TMBPY_PACKED(bessel_k, 2, formula::besselK(x[0], x[1]))
TMBPY_PACKED(bessel_y, 2, formula::besselY(x[0], x[1]))
TMBPY_PACKED(bessel_i_10, 2, formula::besselI(x[0], x[1]))
TMBPY_PACKED(bessel_k_10, 2, formula::besselK(x[0], x[1]))
TMBPY_PACKED(tweedie_logW, 3, tweedie_log_series(x[0], x[1], x[2]))
TMBPY_PACKED(log_dbinom_robust, 3, log_density::binomial_kernel(x[0], x[1], x[2]))
TMBPY_PACKED(logspace_add, 2, formula::logspace_add(x[0], x[1]))
TMBPY_PACKED(logspace_sub, 2, formula::logspace_sub(x[0], x[1]))
TMBPY_PACKED(compois_calc_logZ, 2, formula::compois_calc_logZ(x[0], x[1]))
TMBPY_PACKED(compois_calc_loglambda, 2, formula::compois_calc_loglambda(x[0], x[1]))
TMBPY_PACKED(combinom_calc_logZ, 3, formula::combinom_calc_logZ(x[0], x[1], x[2]))
TMBPY_PACKED(combinom_calc_logitp, 3, formula::combinom_calc_logitp(x[0], x[1], x[2]))
#undef TMBPY_PACKED

namespace robust_utils {

using tmbpy::model::formula::logspace_add;
using tmbpy::model::formula::logspace_sub;

template <class Type>
Type R_Log1_Exp(const Type& x) {
  return tmbpy::model::apply_unary(tmbpy::Op::log1m_exp, x);
}

// Without the binomial coefficient.
template <class Type>
Type dbinom_robust(Type k, Type size, Type logit_p, int give_log = 0) {
  const Type value = tmbpy::model::log_density::binomial_kernel(k, size, logit_p);
  return give_log ? value : exp(value);
}

}  // namespace robust_utils

namespace gamma_utils {

template <class Type>
Type lgammafn(Type x) {
  return tmbpy::model::apply_unary(tmbpy::Op::lgamma, x);
}

// Below zero it has the sign of sin(pi x).
template <class Type>
Type gammafn(Type x) {
  const Type sine_sign = tmbpy::model::apply_unary(tmbpy::Op::sign, Type(sin(M_PI * x)));
  return exp(gamma_utils::lgammafn(x)) * tmbpy::choose(tmbpy::model::is_below(x, 0), sine_sign, Type(1));
}

}  // namespace gamma_utils

namespace tweedie_utils {

template <class Type>
Type tweedie_logW(Type y, Type phi, Type p) {
  return tmbpy::model::tweedie_log_series(y, phi, p);
}

}  // namespace tweedie_utils

namespace compois_utils {

template <class Type>
Type calc_logZ(Type loglambda, Type nu) {
  return tmbpy::model::formula::compois_calc_logZ(loglambda, nu);
}

template <class Type>
Type calc_loglambda(Type logmean, Type nu) {
  return tmbpy::model::formula::compois_calc_loglambda(logmean, nu);
}

inline double simulate(double loglambda, double nu) {
  return tmbpy::model::draw::conway_maxwell_poisson(loglambda, nu);
}

}  // namespace compois_utils

namespace combinom_utils {

template <class Type>
Type calc_logZ(Type logitp, Type nu, int size) {
  return tmbpy::model::formula::combinom_calc_logZ(logitp, nu, Type(size));
}

template <class Type>
Type calc_logitp(Type mean, Type nu, int size) {
  return tmbpy::model::formula::combinom_calc_logitp(mean, nu, Type(size));
}

}  // namespace combinom_utils

namespace toms708 {

template <class Type>
Type pbeta(Type x, Type a, Type b, int lower_tail, int log_p) {
  return tmbpy::model::call_special<Type>(tmbpy::abi::Special::beta_cdf,
                                          {x, a, b, Type(tmbpy::model::tail_code(lower_tail, log_p))});
}

}  // namespace toms708

// As in R, an `expo` of 2 takes the exponential factor out.
namespace bessel_utils {

template <class Type>
Type bessel_i(Type x, Type nu, double expo) {
  return tmbpy::model::call_special<Type>(tmbpy::abi::Special::bessel_i, {x, nu, Type(expo == 2 ? 1 : 0)});
}

template <class Type>
Type bessel_k(Type x, Type nu, double expo) {
  return tmbpy::model::call_special<Type>(tmbpy::abi::Special::bessel_k, {x, nu, Type(expo == 2 ? 1 : 0)});
}

}  // namespace bessel_utils
}  // namespace atomic
