// Poisson fitness with a Gaussian peak whose optimum follows an AR(1) (Cao & Tufto, with their Prior2).
#include <TMB.hpp>
template <class Type>
Type objective_function<Type>::operator()() {
  DATA_VECTOR(fledglings);
  DATA_VECTOR(date);
  DATA_IVECTOR(year);
  PARAMETER(mu_alpha);
  PARAMETER(mu_theta);
  PARAMETER(mu_omega);
  PARAMETER(atanh_phi);
  PARAMETER(log_sigma);
  PARAMETER_VECTOR(theta);

  Type phi = tanh(atanh_phi), sigma = exp(log_sigma);
  Type nll = -dnorm(theta(0), Type(0), Type(1), true);
  for (int t = 1; t < theta.size(); t++) nll -= dnorm(theta(t), phi * theta(t - 1), sqrt(1 - phi * phi), true);
  for (int i = 0; i < date.size(); i++) {
    Type distance = (date(i) - (mu_theta + sigma * theta(year(i)))) / exp(mu_omega);
    nll -= dpois(fledglings(i), exp(mu_alpha - distance * distance / 2), true);
  }
  nll -= dnorm(mu_alpha, Type(0), Type(10), true) + dnorm(mu_theta, Type(0), Type(10), true) +
         dnorm(mu_omega, Type(0), Type(10), true) + dnorm(log_sigma, Type(1), Type(0.5), true) +
         dnorm(phi, Type(0), Type(0.5), true) + log(1 - phi * phi);
  ADREPORT(phi);
  ADREPORT(sigma);
  return nll;
}
