// Mathematical functions of scalars and vectors.
#pragma once

#include "tmbpy/containers.hpp"
#include "tmbpy/global_names.hpp"
#include "tmbpy/special.hpp"

namespace tmbpy::model {

template <class Type>
vector<Type> as_vector(const vector<Type>*);

// It exists only for a vector, or a class derived from one.
template <class T>
using VectorOf = decltype(as_vector(static_cast<const T*>(nullptr)));

}  // namespace tmbpy::model

// These return a vector where Eigen would return an expression, so that a template's own
// `template <class Type> f(vector<Type>)` can take their result. Its own overloads are more specialised, and win.
#define TMBPY_ON_VECTORS(function)                                          \
  template <class Vector>                                                   \
  tmbpy::model::VectorOf<Vector> function(const Vector& x) {                \
    tmbpy::model::VectorOf<Vector> result(x.size());                        \
    for (Eigen::Index i = 0; i < x.size(); i++) result(i) = function(x(i)); \
    return result;                                                          \
  }

template <class Type, class = std::enable_if_t<tmbpy::is_number<Type>>>
Type log10(const Type& x) {
  return log(x) * M_LOG10E;
}

TMBPY_C_FUNCTIONS(TMBPY_ON_VECTORS)
TMBPY_ON_VECTORS(fabs)
TMBPY_ON_VECTORS(log10)
TMBPY_ON_VECTORS(lgamma)
#undef TMBPY_ON_VECTORS

TMBPY_FORMULA(1, invlogit)
TMBPY_FORMULA(1, logit)
TMBPY_FORMULA(1, squeeze)
TMBPY_FORMULA(1, lfactorial)
TMBPY_FORMULA(1, lgamma_approx)
TMBPY_FORMULA(2, logspace_add)
TMBPY_FORMULA(2, logspace_sub)
TMBPY_FORMULA(2, lbeta)
TMBPY_FORMULA(2, besselI)
TMBPY_FORMULA(2, besselJ)
TMBPY_FORMULA(2, besselK)
TMBPY_FORMULA(2, besselY)
TMBPY_FORMULA(2, compois_calc_logZ)
TMBPY_FORMULA(2, compois_calc_loglambda)
TMBPY_FORMULA(3, matern)
TMBPY_FORMULA(3, combinom_calc_logZ)
TMBPY_FORMULA(3, combinom_calc_logitp)

// Not a template, so that it wins over CppAD's, whose derivatives are wrong on the axes.
inline AD<double> atan2(const AD<double>& y, const AD<double>& x) { return tmbpy::model::formula::atan2(y, x); }

template <class Y, class X, class = std::enable_if_t<!(std::is_arithmetic_v<Y> && std::is_arithmetic_v<X>)>>
tmbpy::model::Elementwise<Y, X> atan2(const Y& y, const X& x) {
  return tmbpy::model::elementwise("atan2", [](const auto&... v) { return tmbpy::model::formula::atan2(v...); }, y, x);
}

template <class X, class Y, class = std::enable_if_t<tmbpy::model::is_container<X> || tmbpy::model::is_container<Y>>>
tmbpy::model::Elementwise<X, Y> pow(const X& x, const Y& y) {
  return tmbpy::model::elementwise("pow", [](const auto& base, const auto& power) { return pow(base, power); }, x, y);
}

// More specialised than CppAD's pow(const Type&, const int&), which would claim containers too.
template <template <class...> class X, class... Parts,
          class = std::enable_if_t<tmbpy::model::is_container<X<Parts...>>>>
auto pow(const X<Parts...>& x, const int& y) {
  return ::pow(x, static_cast<double>(y));
}
