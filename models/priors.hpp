// Priors that several bundled models use, as densities of the parameters that are sampled.
#pragma once
#include <TMB.hpp>

template <class Value>  // a scalar or a vector
Value mean_prior(const Value& mu) {
  return dnorm(mu, 0, 100, true);
}

template <class Type>
Type half_cauchy_prior(Type log_sigma) {  // on log(sigma), for a half-Cauchy(0, 10) on sigma
  return dt(exp(log_sigma) / 10, Type(1), true) + log(2.0 / 10) + log_sigma;
}

template <class Type>
Type residual_prior(Type log_sigma) {  // on log(sigma), for an inverse gamma (0.01, 0.01) on sigma^2
  return dgamma(exp(-2 * log_sigma), Type(0.01), Type(100), true) + log(2.0) - 2 * log_sigma;
}
