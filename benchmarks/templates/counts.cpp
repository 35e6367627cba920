// Poisson counts with covariates and an AR(1) on the log scale.
#include <TMB.hpp>
template <class Type>
Type objective_function<Type>::operator()() {
  DATA_VECTOR(y);
  DATA_VECTOR_INDICATOR(keep, y);
  DATA_MATRIX(X);
  PARAMETER_VECTOR(beta);
  PARAMETER(atanh_phi);
  PARAMETER(log_sd);
  PARAMETER_VECTOR(u);

  Type phi = tanh(atanh_phi), sd = exp(log_sd), nll = 0;
  for (int t = 0; t < u.size(); t++) {
    Type expected = t == 0 ? Type(0) : phi * u(t - 1), spread = t == 0 ? sd : sd * sqrt(1 - phi * phi);
    nll -= dnorm(u(t), expected, spread, true);
    SIMULATE { u(t) = rnorm(expected, spread); }
  }
  vector<Type> mean = exp(X * beta + u);
  for (int t = 0; t < y.size(); t++) nll -= keep(t) * dpois(y(t), mean(t), true);
  SIMULATE {
    y = rpois(mean);
    REPORT(u);
    REPORT(y);
  }
  vector<Type> derived(2);
  derived << mean.sum(), mean(0);
  ADREPORT(derived);
  return nll;
}
