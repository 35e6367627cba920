// Negative binomial counts, with fixed effects for the columns of X and correlated random effects, in each group, for
// the columns of Z.
#include <TMB.hpp>

template <class Type>
Type objective_function<Type>::operator()() {
  DATA_VECTOR(count);
  DATA_MATRIX(X);
  DATA_MATRIX(Z);
  DATA_FACTOR(group);  // a categorical, or codes from 0
  const int k = Z.cols();

  PARAMETER_VECTOR(beta, X.cols());
  PARAMETER(log_size);  // the variance is mean + mean^2 / size
  PARAMETER_VECTOR(log_sd, k, -1);
  PARAMETER_VECTOR(theta, k * (k - 1) / 2);  // any values give a valid correlation matrix
  PARAMETER_MATRIX(b, k, group.maxCoeff() + 1);
  RANDOM_EFFECT(b);

  PRIOR(log_size, dnorm(log_size, 1, 2, true));
  PRIOR(log_sd, dnorm(log_sd, -1, 2, true));
  PRIOR(theta, dnorm(theta, 0, 1, true));

  const vector<Type> sd = exp(log_sd);
  const auto standardised = density::UNSTRUCTURED_CORR(theta);
  const auto effects = density::VECSCALE(standardised, sd);
  Type nll = 0;
  for (int g = 0; g < b.cols(); g++) nll += effects(b.col(g));

  vector<Type> eta = X * beta;
  for (int i = 0; i < eta.size(); i++) eta(i) += Z.row(i).dot(b.col(group(i)));
  const vector<Type> log_lik = dnbinom_robust(count, eta, 2 * eta - log_size, true);

  const matrix<Type> correlation = standardised.cov();
  ADREPORT(sd);
  ADREPORT(correlation);
  REPORT(log_lik);
  SIMULATE {
    count = rnbinom2(exp(eta), exp(eta) + exp(2 * eta - log_size));
    REPORT(count);
  }
  return nll - sum(log_lik);
}
