// A nonlinear state-space model: Beverton-Holt growth with process noise, seen through Poisson counts. Years may be
// missing.
#include <TMB.hpp>

template <class Type>
Type objective_function<Type>::operator()() {
  DATA_VECTOR(count);
  DATA_VECTOR_INDICATOR(keep, count);  // for one-step-ahead residuals
  const Type typical = log(1 + count.isNaN().select(Type(0), count).mean());

  PARAMETER(log_r, -1);       // growth rate at low density
  PARAMETER(log_K, typical);  // carrying capacity
  PARAMETER(log_sigma, -1);
  PARAMETER_VECTOR(log_N, count.size(), typical);
  RANDOM_EFFECT(log_N);

  PRIOR(log_r, dnorm(log_r, -1, 2, true));
  PRIOR(log_K, dnorm(log_K, 0, 10, true));
  PRIOR(log_sigma, dnorm(log_sigma, -1, 2, true));

  const Type r = exp(log_r), K = exp(log_K), sigma = exp(log_sigma);
  const vector<Type> N = exp(log_N);
  Type nll = -dnorm(log_N(0), log_K, Type(3), true);  // little is known of the first year
  for (int t = 1; t < N.size(); t++) {
    const Type growth = r - log1p(expm1(r) * N(t - 1) / K);
    nll -= dnorm(log_N(t), log_N(t - 1) + growth, sigma, true);
  }
  for (int t = 0; t < N.size(); t++) {
    if (CppAD::isnan(count(t))) continue;
    nll -= keep(t) * dpois(count(t), N(t), true);
    SIMULATE count(t) = rpois(N(t));
  }

  ADREPORT(r);
  ADREPORT(K);
  ADREPORT(sigma);
  ADREPORT(N);
  SIMULATE REPORT(count);
  return nll;
}
