// As fluctuating_selection.cpp, with a VAR(1) for the peak's log height (alpha), optimum (theta) and log width (omega).
// The data vary_alpha, vary_theta and vary_omega switch each on or off; the defaults are the paper's chosen model.
#include <TMB.hpp>

#include "broods.hpp"

// A state that is switched on, of unit variance.
template <class Type>
struct State {
  vector<Type> x;
  Type phi;
  Type innovation_sd() const { return sqrt(1 - phi * phi); }
};

// The stationary correlation of two states, for each unit of correlation between their innovations. The parameters
// are the innovations' correlations, since every value of those gives a valid process.
template <class Type>
Type attenuation(const State<Type>& a, const State<Type>& b) {
  return a.innovation_sd() * b.innovation_sd() / (1 - a.phi * b.phi);
}

template <class Type>
Type var1_nll(const std::vector<State<Type>>& states, const matrix<Type>& correlation) {
  const int size = states.size();
  if (size == 0) return 0;
  matrix<Type> stationary(size, size), noise(size, size);
  for (int i = 0; i < size; i++)
    for (int j = 0; j < size; j++) {
      stationary(i, j) = i == j ? Type(1) : correlation(i, j) * attenuation(states[i], states[j]);
      noise(i, j) = correlation(i, j) * states[i].innovation_sd() * states[j].innovation_sd();
    }
  const density::MVNORM_t<Type> first(stationary), step(noise);
  Type nll = 0;
  vector<Type> innovation(size);
  for (int t = 0; t < states[0].x.size(); t++) {
    for (int i = 0; i < size; i++) innovation(i) = states[i].x(t) - (t > 0 ? states[i].phi * states[i].x(t - 1) : 0);
    nll += t > 0 ? step(innovation) : first(innovation);
  }
  return nll;
}

// Declares one state's parameters under its own names, adds it to `states`, and makes eta_<name> vary with it.
#define ADD_STATE(name, log_sigma_start, eta_start, sigma_prior)                        \
  PARAMETER(atanh_phi_##name);                                                          \
  PARAMETER(log_sigma_##name, log_sigma_start);                                         \
  const Type phi_##name = tanh(atanh_phi_##name), sigma_##name = exp(log_sigma_##name); \
  PARAMETER_VECTOR(x_##name, n, (eta_start - mu_##name) / sigma_##name);                \
  RANDOM_EFFECT(x_##name);                                                              \
  PRIOR(atanh_phi_##name, autocorrelation_prior(phi_##name));                           \
  PRIOR(log_sigma_##name, sigma_prior(log_sigma_##name));                               \
  states.push_back({x_##name, phi_##name});                                             \
  eta_##name += sigma_##name * x_##name;                                                \
  ADREPORT(phi_##name);                                                                 \
  ADREPORT(sigma_##name);                                                               \
  ADREPORT(eta_##name);

// Correlates states i < j. Given the first state, the last two have a partial correlation, which keeps the matrix
// positive definite. The prior is the Jacobian that makes the stationary correlations uniform where they are valid.
#define CORRELATE(parameter, reported, i, j)                                                     \
  PARAMETER(parameter);                                                                          \
  const Type partial = tanh(parameter), left = i > 0 ? r(0, i) : 0, right = i > 0 ? r(0, j) : 0; \
  const Type room = sqrt((1 - left * left) * (1 - right * right));                               \
  r(i, j) = r(j, i) = left * right + partial * room;                                             \
  const Type reported = r(i, j) * attenuation(states[i], states[j]);                             \
  PRIOR(parameter, log((1 - partial * partial) * room * attenuation(states[i], states[j])));     \
  ADREPORT(reported);

template <class Type>
Type objective_function<Type>::operator()() {
  DATA_VECTOR(year);
  DATA_VECTOR(laying_date);
  DATA_VECTOR(fledglings);
  DATA_INTEGER(vary_alpha, 1);
  DATA_INTEGER(vary_theta, 1);
  DATA_INTEGER(vary_omega, 0);
  const Broods<Type> broods(year, laying_date, fledglings);
  const Guess<Type> guess(broods);
  const vector<int>& years = broods.years;
  const int n = years.size();

  PARAMETER(mu_alpha, guess.mu_alpha);
  PARAMETER(mu_theta, guess.mu_theta);
  PARAMETER(mu_omega, guess.mu_omega);
  PRIOR(mu_alpha, mean_prior(mu_alpha));
  PRIOR(mu_theta, mean_prior(mu_theta));
  PRIOR(mu_omega, mean_prior(mu_omega));
  vector<Type> eta_alpha(n), eta_theta(n), eta_omega(n);
  eta_alpha.fill(mu_alpha);
  eta_theta.fill(mu_theta);
  eta_omega.fill(mu_omega);

  std::vector<State<Type>> states;
  if (vary_alpha) {
    ADD_STATE(alpha, -1.5, eta_alpha, half_cauchy_prior)
  }
  if (vary_theta) {
    ADD_STATE(theta, guess.log_sigma_theta, guess.theta, prior2)
  }
  if (vary_omega) {
    ADD_STATE(omega, -1.5, eta_omega, half_cauchy_prior)
  }

  const int last = static_cast<int>(states.size()) - 1;
  matrix<Type> r(last + 1, last + 1);
  r.setIdentity();
  if (vary_alpha && vary_theta) {
    CORRELATE(atanh_r, rho, 0, 1)
  }
  if (vary_alpha && vary_omega) {
    CORRELATE(atanh_r_alpha_omega, rho_alpha_omega, 0, last)
  }
  if (vary_theta && vary_omega) {
    const int theta = last - 1;
    CORRELATE(atanh_r_theta_omega, rho_theta_omega, theta, last)
  }

  const vector<Type> fitness = broods.fitness(eta_alpha, eta_theta, eta_omega);
  const vector<Type> log_lik = dpois(fledglings, fitness, true);
  REPORT(years);
  REPORT(log_lik);
  SIMULATE {
    fledglings = rpois(fitness);
    REPORT(fledglings);
  }
  return var1_nll(states, r) - sum(log_lik);
}
