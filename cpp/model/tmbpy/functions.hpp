// Mathematical functions of scalars and vectors.
#pragma once

#include "tmbpy/containers.hpp"
#include "tmbpy/elementwise.hpp"

// These return a vector where Eigen would return an expression, so that a template's own
// `template <class Type> f(vector<Type>)` can take their result.
#define TMBPY_ON_VECTORS(function)                                          \
  template <class Type>                                                     \
  vector<Type> function(const vector<Type>& x) {                            \
    vector<Type> result(x.size());                                          \
    for (Eigen::Index i = 0; i < x.size(); i++) result(i) = function(x(i)); \
    return result;                                                          \
  }
TMBPY_ON_VECTORS(abs)
TMBPY_ON_VECTORS(exp)
TMBPY_ON_VECTORS(log)
TMBPY_ON_VECTORS(sqrt)
TMBPY_ON_VECTORS(tanh)
TMBPY_ON_VECTORS(lgamma)
#undef TMBPY_ON_VECTORS

template <class X>
tmbpy::model::Elementwise<X> invlogit(const X& x) {
  return tmbpy::model::elementwise("invlogit", [](const auto& v) { return 1.0 / (1.0 + exp(-v)); }, x);
}

template <class P>
tmbpy::model::Elementwise<P> logit(const P& p) {
  return tmbpy::model::elementwise("logit", [](const auto& v) { return log(v / (1.0 - v)); }, p);
}

template <class X>
tmbpy::model::Elementwise<X> lfactorial(const X& x) {
  return tmbpy::model::elementwise("lfactorial", [](const auto& v) { return lgamma(v + 1.0); }, x);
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

template <class Expression>
typename Expression::Scalar sum(const Eigen::DenseBase<Expression>& x) {
  return x.sum();
}

template <class Type>
Type max(const vector<Type>& x) {
  return x.maxCoeff();
}

template <class Type>
Type min(const vector<Type>& x) {
  return x.minCoeff();
}
