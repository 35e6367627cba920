// A regression with a random intercept for each subject. Model 2 of Brehm et al. (2021), arXiv 2108.12045.
#include <TMB.hpp>

#include "mixed.hpp"
#include "priors.hpp"

template <class Type>
Type objective_function<Type>::operator()() {
  DATA_VECTOR(y);
  DATA_VECTOR(x);
  DATA_IVECTOR(subject);
  DATA_INTEGER(centred, 1);
  check_column("y", y, y.size());
  check_column("x", x, y.size());
  const Groups by_subject("subject", subject, y.size());
  const vector<int>& subjects = by_subject.labels;

  PARAMETER_VECTOR(beta, 2, flat_line(y));  // intercept and slope
  PARAMETER(log_sigma, log_spread(y));
  PARAMETER(log_tau, log_spread(y));
  PARAMETER_VECTOR(a, subjects.size());
  RANDOM_EFFECT(a);
  PRIOR(beta, mean_prior(beta));
  PRIOR(log_sigma, residual_prior(log_sigma));
  PRIOR(log_tau, half_cauchy_prior(log_tau));

  const Type sigma = exp(log_sigma), tau = exp(log_tau);
  const Effects<Type> intercepts(a, tau, centred);
  const vector<Type> mean = beta(0) + beta(1) * x + intercepts.values(by_subject.of_row);
  const vector<Type> log_lik = dnorm(y, mean, sigma, true);

  ADREPORT(sigma);
  ADREPORT(tau);
  REPORT(subjects);
  REPORT(log_lik);
  SIMULATE {
    y = rnorm(mean, sigma);
    REPORT(y);
  }
  return intercepts.nll - sum(log_lik);
}
