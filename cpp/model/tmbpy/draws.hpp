// Random draws for SIMULATE blocks, with the parameters of the densities. Invalid parameters give NaN.
#pragma once

#include "tmbpy/global_names.hpp"

namespace tmbpy::model::draw {

double rnorm(double mean, double sd);
double rt(double df);
double rlogis(double location, double scale);
double rexp(double rate);
double rweibull(double shape, double scale);
double rgamma(double shape, double scale);
double rbeta(double shape1, double shape2);
double rf(double df1, double df2);
double runif(double low, double high);
double rtweedie(double mu, double phi, double p);
double rpois(double lambda);
double rbinom(double size, double prob);
double rnbinom(double size, double prob);
double rnbinom2(double mu, double var);
double rcompois(double mode, double nu);
double rcompois2(double mean, double nu);
double conway_maxwell_poisson(double log_lambda, double nu);

}  // namespace tmbpy::model::draw

// R's generator.
extern "C" {
double unif_rand();
double norm_rand();
double exp_rand();
}

// The second form of each draws `n` values.
#define TMBPY_DRAW(count, name)                                                                                   \
  TMBPY_GLOBAL(count, name, (), tmbpy::model::draw::name(asDouble(values)...))                                    \
  template <TMBPY_EACH_##count(TMBPY_CLASS)>                                                                      \
  vector<tmbpy::model::Common<TMBPY_EACH_##count(TMBPY_TYPE)>> name(int n, TMBPY_EACH_##count(TMBPY_PARAMETER)) { \
    vector<tmbpy::model::Common<TMBPY_EACH_##count(TMBPY_TYPE)>> draws(n);                                        \
    for (int i = 0; i < n; i++) draws(i) = name(TMBPY_EACH_##count(TMBPY_ARGUMENT));                              \
    return draws;                                                                                                 \
  }
TMBPY_DRAW(2, rnorm)
TMBPY_DRAW(1, rt)
TMBPY_DRAW(2, rlogis)
TMBPY_DRAW(1, rexp)
TMBPY_DRAW(2, rweibull)
TMBPY_DRAW(2, rgamma)
TMBPY_DRAW(2, rbeta)
TMBPY_DRAW(2, rf)
TMBPY_DRAW(2, runif)
TMBPY_DRAW(3, rtweedie)
TMBPY_DRAW(1, rpois)
TMBPY_DRAW(2, rbinom)
TMBPY_DRAW(2, rnbinom)
TMBPY_DRAW(2, rnbinom2)
TMBPY_DRAW(2, rcompois)
TMBPY_DRAW(2, rcompois2)
#undef TMBPY_DRAW
