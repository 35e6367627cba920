// As selection.cpp, with peak height and optimum following a bivariate VAR(1).
#include <TMB.hpp>
template <class Type>
Type objective_function<Type>::operator()() {
  DATA_VECTOR(fledglings);
  DATA_VECTOR(date);
  DATA_IVECTOR(year);
  PARAMETER_VECTOR(mu);
  PARAMETER_VECTOR(atanh_phi);
  PARAMETER_VECTOR(log_sigma);
  PARAMETER(atanh_rho);
  PARAMETER_MATRIX(state);  // 2 x years

  vector<Type> phi = tanh(atanh_phi), sigma = exp(log_sigma);
  Type rho = tanh(atanh_rho), nll = 0;
  // Innovations have correlation rho and give each state unit variance, so every value is stationary.
  vector<Type> scale = sqrt(1 - phi * phi);
  Type cross = rho * scale(0) * scale(1), stationary = cross / (1 - phi(0) * phi(1));
  matrix<Type> first(2, 2), noise(2, 2);
  first << 1, stationary, stationary, 1;
  noise << scale(0) * scale(0), cross, cross, scale(1) * scale(1);
  density::MVNORM_t<Type> start(first), step(noise);
  nll += start(vector<Type>(state.col(0)));
  for (int t = 1; t < state.cols(); t++) nll += step(vector<Type>(state.col(t)) - phi * vector<Type>(state.col(t - 1)));
  for (int i = 0; i < date.size(); i++) {
    Type distance = (date(i) - (mu(1) + sigma(1) * state(1, year(i)))) / exp(mu(2));
    nll -= dpois(fledglings(i), exp(mu(0) + sigma(0) * state(0, year(i)) - distance * distance / 2), true);
  }
  nll -= sum(dnorm(mu, Type(0), Type(10), true)) + sum(dnorm(log_sigma, Type(1), Type(2), true)) +
         sum(dnorm(atanh_phi, Type(0), Type(0.5), true)) + dnorm(atanh_rho, Type(0), Type(1), true);
  ADREPORT(rho);
  return nll;
}
