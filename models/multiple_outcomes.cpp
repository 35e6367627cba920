// Several outcomes for each subject, with a random intercept for the subject and a random slope for the outcome.
// Model 3 of Brehm et al. (2021), arXiv 2108.12045.
#include <TMB.hpp>

#include "mixed.hpp"
#include "priors.hpp"

template <class Type>
Type objective_function<Type>::operator()() {
  DATA_VECTOR(y);
  DATA_VECTOR(x);
  DATA_IVECTOR(subject);
  DATA_IVECTOR(outcome);
  DATA_INTEGER(centred, 0);
  check_column("y", y, y.size());
  check_column("x", x, y.size());
  const Groups by_subject("subject", subject, y.size()), by_outcome("outcome", outcome, y.size());
  const vector<int>&subjects = by_subject.labels, &outcomes = by_outcome.labels;

  PARAMETER_VECTOR(beta, 2, flat_line(y));  // intercept and mean slope
  PARAMETER(log_sigma, log_spread(y));
  PARAMETER(log_tau_r, log_spread(y));
  PARAMETER(log_tau_b, log_spread(y) - log_spread(x) - 1);
  PARAMETER_VECTOR(r, subjects.size());
  PARAMETER_VECTOR(b, outcomes.size());
  RANDOM_EFFECT(r);
  RANDOM_EFFECT(b);
  PRIOR(beta, mean_prior(beta));
  PRIOR(log_sigma, residual_prior(log_sigma));
  PRIOR(log_tau_r, half_cauchy_prior(log_tau_r));
  PRIOR(log_tau_b, half_cauchy_prior(log_tau_b));

  const Type sigma = exp(log_sigma), tau_r = exp(log_tau_r), tau_b = exp(log_tau_b);
  const Effects<Type> intercepts(r, tau_r, centred), deviations(b, tau_b, centred);
  const vector<Type> slope = beta(1) + deviations.values;
  const vector<Type> mean = beta(0) + slope(by_outcome.of_row) * x + intercepts.values(by_subject.of_row);
  const vector<Type> log_lik = dnorm(y, mean, sigma, true);

  ADREPORT(sigma);
  ADREPORT(tau_r);
  ADREPORT(tau_b);
  ADREPORT(slope);
  REPORT(subjects);
  REPORT(outcomes);
  REPORT(log_lik);
  SIMULATE {
    y = rnorm(mean, sigma);
    REPORT(y);
  }
  return intercepts.nll + deviations.nll - sum(log_lik);
}
