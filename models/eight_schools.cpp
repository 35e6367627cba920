// Effects with mean zero, each measured once with a known standard error.
// Model 1 of Brehm et al. (2021), arXiv 2108.12045.
#include <TMB.hpp>

#include "mixed.hpp"
#include "priors.hpp"

template <class Type>
Type objective_function<Type>::operator()() {
  DATA_VECTOR(y);
  DATA_VECTOR(se);
  DATA_INTEGER(centred, 0);
  check_column("y", y, y.size());
  check_column("se", se, y.size());
  for (int i = 0; i < se.size(); i++)
    if (asDouble(se(i)) <= 0) Rf_error("se[%d] is %g, but a standard error is positive", i, asDouble(se(i)));

  PARAMETER(log_tau, log_spread(y));
  PARAMETER_VECTOR(u, y.size());
  RANDOM_EFFECT(u);
  PRIOR(log_tau, half_cauchy_prior(log_tau));

  const Type tau = exp(log_tau);
  const Effects<Type> schools(u, tau, centred);
  const vector<Type>& theta = schools.values;
  const vector<Type> log_lik = dnorm(y, theta, se, true);

  ADREPORT(tau);
  ADREPORT(theta);
  REPORT(log_lik);
  SIMULATE {
    y = rnorm(theta, se);
    REPORT(y);
  }
  return schools.nll - sum(log_lik);
}
