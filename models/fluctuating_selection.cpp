// Poisson fitness with a Gaussian peak in laying date, whose optimum follows an AR(1) over the years.
// From Cao and Tufto (2021), arXiv 2101.05635, with their Prior2.
#include <TMB.hpp>

#include "broods.hpp"

template <class Type>
Type objective_function<Type>::operator()() {
  DATA_VECTOR(year);
  DATA_VECTOR(laying_date);
  DATA_VECTOR(fledglings);
  const Broods<Type> broods(year, laying_date, fledglings);
  const Guess<Type> guess(broods);
  const vector<int>& years = broods.years;
  const int n = years.size();

  PARAMETER(mu_alpha, guess.mu_alpha);  // log peak fitness
  PARAMETER(mu_theta, guess.mu_theta);  // mean optimum date
  PARAMETER(mu_omega, guess.mu_omega);  // log width of the peak
  PARAMETER(atanh_phi_theta);
  PARAMETER(log_sigma_theta, guess.log_sigma_theta);
  const Type phi_theta = tanh(atanh_phi_theta), sigma_theta = exp(log_sigma_theta);
  PARAMETER_VECTOR(x_theta, n, (guess.theta - mu_theta) / sigma_theta);  // of unit variance
  RANDOM_EFFECT(x_theta);

  PRIOR(mu_alpha, mean_prior(mu_alpha));
  PRIOR(mu_theta, mean_prior(mu_theta));
  PRIOR(mu_omega, mean_prior(mu_omega));
  PRIOR(atanh_phi_theta, autocorrelation_prior(phi_theta));
  PRIOR(log_sigma_theta, prior2(log_sigma_theta));

  Type nll = -dnorm(x_theta(0), Type(0), Type(1), true);
  for (int t = 1; t < n; t++)
    nll -= dnorm(x_theta(t), phi_theta * x_theta(t - 1), sqrt(1 - phi_theta * phi_theta), true);

  const vector<Type> eta_theta = mu_theta + sigma_theta * x_theta;
  const vector<Type> fitness =
      broods.fitness(vector<Type>::Constant(n, mu_alpha), eta_theta, vector<Type>::Constant(n, mu_omega));
  const vector<Type> log_lik = dpois(fledglings, fitness, true);

  ADREPORT(phi_theta);
  ADREPORT(sigma_theta);
  ADREPORT(eta_theta);
  REPORT(years);
  REPORT(log_lik);
  SIMULATE {
    fledglings = rpois(fitness);
    REPORT(fledglings);
  }
  return nll - sum(log_lik);
}
