// Ricker dynamics with covariates and process noise, seen through a survey's log index.
#include <TMB.hpp>
template <class Type>
Type objective_function<Type>::operator()() {
  DATA_VECTOR(y);
  DATA_VECTOR_INDICATOR(keep, y);
  DATA_MATRIX(X);
  PARAMETER_VECTOR(beta);
  PARAMETER(growth);
  PARAMETER_VECTOR(log_sd);  // process, survey
  PARAMETER_VECTOR(u);

  vector<Type> sd = exp(log_sd), offset = X * beta;
  Type nll = 0;
  for (int t = 0; t < u.size(); t++) {
    Type expected = t == 0 ? Type(0) : u(t - 1) + growth * (1 - exp(u(t - 1)));
    nll -= dnorm(u(t), expected, sd(0), true);
    SIMULATE { u(t) = rnorm(expected, sd(0)); }

    Type z = (y(t) - offset(t) - u(t)) / sd(1);
    nll -= keep(t) * dnorm(y(t), offset(t) + u(t), sd(1), true);
    nll -= keep.cdf_lower(t) * log(1e-300 + pnorm(z)) + keep.cdf_upper(t) * log(1e-300 + pnorm(-z));
    SIMULATE { y(t) = rnorm(offset(t) + u(t), sd(1)); }
  }
  SIMULATE {
    REPORT(u);
    REPORT(y);
  }
  vector<Type> derived(3);
  derived << exp(u).sum(), exp(u(u.size() - 1) - u(0)), sd(0) / sd(1);
  ADREPORT(derived);
  return nll;
}
