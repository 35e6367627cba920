// Weibull lifetimes with a random intercept for each group.
#include <TMB.hpp>
template <class Type>
Type objective_function<Type>::operator()() {
  DATA_VECTOR(y);
  DATA_VECTOR_INDICATOR(keep, y);
  DATA_MATRIX(X);
  DATA_IVECTOR(group);
  PARAMETER_VECTOR(beta);
  PARAMETER(log_shape);
  PARAMETER(log_sd);
  PARAMETER_VECTOR(u);

  Type shape = exp(log_shape), sd = exp(log_sd), nll = -sum(dnorm(u, Type(0), sd, true));
  SIMULATE {
    for (int j = 0; j < u.size(); j++) u(j) = rnorm(Type(0), sd);
    REPORT(u);
  }
  vector<Type> offset = X * beta;
  for (int i = 0; i < y.size(); i++) {
    Type log_scale = offset(i) + u(group(i)), log_hazard = shape * (log(y(i)) - log_scale), hazard = exp(log_hazard);
    nll -= keep(i) * (log_shape + log_hazard - log(y(i)) - hazard);
    nll -= keep.cdf_lower(i) * log(1e-300 + (1 - exp(-hazard))) - keep.cdf_upper(i) * hazard;
    SIMULATE { y(i) = exp(log_scale) * pow(-log(runif(Type(0), Type(1))), 1 / shape); }
  }
  SIMULATE { REPORT(y); }
  vector<Type> derived(2);
  derived << exp(beta(0) + u).sum(), log(exp(u).sum());
  ADREPORT(derived);
  return nll;
}
