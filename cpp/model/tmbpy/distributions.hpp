// The densities under the names that templates call. Each takes any mix of scalars and vectors.
#pragma once

#include "tmbpy/elementwise.hpp"
#include "tmbpy/log_densities.hpp"

#define TMBPY_DENSITY_BODY(name, ...)                                                               \
  const auto density = [give_log](const auto& x, const auto&... parameters) {                       \
    const auto value = tmbpy::model::LogDensity<std::decay_t<decltype(x)>>::name(x, parameters...); \
    return give_log ? value : exp(value);                                                           \
  };                                                                                                \
  return tmbpy::model::elementwise(#name, density, __VA_ARGS__);

#define TMBPY_DENSITY_1(name)                                                       \
  template <class X, class A>                                                       \
  tmbpy::model::Elementwise<X, A> name(const X& at, const A& a, int give_log = 0) { \
    TMBPY_DENSITY_BODY(name, at, a)                                                 \
  }

#define TMBPY_DENSITY_2(name)                                                                      \
  template <class X, class A, class B>                                                             \
  tmbpy::model::Elementwise<X, A, B> name(const X& at, const A& a, const B& b, int give_log = 0) { \
    TMBPY_DENSITY_BODY(name, at, a, b)                                                             \
  }

TMBPY_DENSITY_2(dnorm)
TMBPY_DENSITY_1(dt)
TMBPY_DENSITY_1(dexp)
TMBPY_DENSITY_2(dgamma)
TMBPY_DENSITY_2(dbeta)
TMBPY_DENSITY_1(dpois)
TMBPY_DENSITY_2(dbinom)
TMBPY_DENSITY_2(dnbinom)
TMBPY_DENSITY_2(dnbinom2)

#undef TMBPY_DENSITY_BODY
#undef TMBPY_DENSITY_1
#undef TMBPY_DENSITY_2

template <class Q, class Mean = double, class Sd = double>
tmbpy::model::Elementwise<Q, Mean, Sd> pnorm(const Q& q, const Mean& mean = 0, const Sd& sd = 1) {
  const auto cdf = [](const auto& x, const auto& m, const auto& s) { return 0.5 * erfc((m - x) / s * M_SQRT1_2); };
  return tmbpy::model::elementwise("pnorm", cdf, q, mean, sd);
}
