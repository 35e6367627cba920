// Random draws for SIMULATE blocks, with the parameters of the densities. Invalid parameters give NaN.
#pragma once

#include "tmbpy/elementwise.hpp"

namespace tmbpy::model::draw {

double rnorm(double mean, double sd);
double rt(double df);
double rexp(double rate);
double rgamma(double shape, double scale);
double rbeta(double shape1, double shape2);
double runif(double low, double high);
double rpois(double lambda);
double rbinom(double size, double prob);
double rnbinom(double size, double prob);
double rnbinom2(double mu, double var);

}  // namespace tmbpy::model::draw

// The second form of each draws `n` values.
#define TMBPY_DRAW_BODY(name, ...)                                                                              \
  const auto one = [](const auto&... parameters) { return tmbpy::model::draw::name(asDouble(parameters)...); }; \
  return tmbpy::model::elementwise(#name, one, __VA_ARGS__);

#define TMBPY_DRAW_1(name)                                   \
  template <class A>                                         \
  tmbpy::model::Elementwise<A> name(const A& a) {            \
    TMBPY_DRAW_BODY(name, a)                                 \
  }                                                          \
  template <class Type>                                      \
  vector<Type> name(int n, const Type& a) {                  \
    return name(vector<Type>(vector<Type>::Constant(n, a))); \
  }

#define TMBPY_DRAW_2(name)                                       \
  template <class A, class B>                                    \
  tmbpy::model::Elementwise<A, B> name(const A& a, const B& b) { \
    TMBPY_DRAW_BODY(name, a, b)                                  \
  }                                                              \
  template <class Type>                                          \
  vector<Type> name(int n, const Type& a, const Type& b) {       \
    return name(vector<Type>(vector<Type>::Constant(n, a)), b);  \
  }

TMBPY_DRAW_2(rnorm)
TMBPY_DRAW_1(rt)
TMBPY_DRAW_1(rexp)
TMBPY_DRAW_2(rgamma)
TMBPY_DRAW_2(rbeta)
TMBPY_DRAW_2(runif)
TMBPY_DRAW_1(rpois)
TMBPY_DRAW_2(rbinom)
TMBPY_DRAW_2(rnbinom)
TMBPY_DRAW_2(rnbinom2)

#undef TMBPY_DRAW_BODY
#undef TMBPY_DRAW_1
#undef TMBPY_DRAW_2
