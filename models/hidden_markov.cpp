// A stationary hidden Markov model with normal observations, which may be missing. The forward algorithm sums over the
// states, so there are no random effects.
#include <TMB.hpp>

template <class Type>
int draw_state(const vector<Type>& probabilities) {
  Type left = runif(Type(0), Type(1));
  int state = 0;
  while (state + 1 < probabilities.size() && (left -= probabilities(state)) > 0) state++;
  return state;
}

template <class Type>
Type objective_function<Type>::operator()() {
  DATA_VECTOR(y);
  DATA_INTEGER(states, 2);
  std::vector<Type> sorted;
  for (const Type& value : y)
    if (!CppAD::isnan(value)) sorted.push_back(value);
  std::sort(sorted.begin(), sorted.end());
  if (sorted.size() < 2 || states < 2) Rf_error("hidden_markov needs at least two observations and two states");
  const Type low = sorted[sorted.size() / 20], spacing = (sorted[sorted.size() * 19 / 20] - low) / states;

  PARAMETER(first_mean, low + spacing / 2);
  PARAMETER_VECTOR(log_gap, states - 1, log(spacing));  // the means ascend, which labels the states
  PARAMETER_VECTOR(log_sd, states, log(spacing / 2));
  PARAMETER_MATRIX(log_odds, states, states - 1, -2);  // of moving to each other state, against staying

  PRIOR(log_gap, dnorm(log_gap, log(spacing), 1, true));
  PRIOR(log_sd, dnorm(log_sd, log(spacing), 2, true));
  PRIOR(log_odds, dnorm(log_odds.vec(), -2, 2, true));

  const vector<Type> sd = exp(log_sd);
  vector<Type> mean(states);
  matrix<Type> transition(states, states);
  for (int i = 0; i < states; i++) {
    mean(i) = i == 0 ? first_mean : mean(i - 1) + exp(log_gap(i - 1));
    for (int j = 0; j < states; j++) transition(i, j) = i == j ? Type(1) : exp(log_odds(i, j - (j > i)));
    transition.row(i) /= Type(transition.row(i).sum());
  }
  // The stationary distribution d solves d (I - transition + 1) = 1.
  const matrix<Type> system = (matrix<Type>::Identity(states, states) - transition).array() + 1;
  const vector<Type> stationary = atomic::matinv(system).colwise().sum();

  const matrix<Type> step = transition.transpose();
  matrix<Type> filtered(y.size(), states);  // the states' probabilities, given the observations so far
  vector<Type> belief = stationary;
  Type nll = 0;
  for (int t = 0; t < y.size(); t++) {
    if (!CppAD::isnan(y(t))) {
      const vector<Type> log_density = dnorm(y(t), mean, sd, true);
      const Type largest = max(log_density);  // taken out, so that an outlier cannot underflow
      belief *= exp(log_density - largest);
      nll -= largest + log(belief.sum());
      belief = belief / belief.sum();
    }
    filtered.row(t) = belief;
    belief = step * belief;
  }

  ADREPORT(mean);
  ADREPORT(sd);
  ADREPORT(transition);
  REPORT(filtered);
  SIMULATE {
    for (int t = 0, state = draw_state(stationary); t < y.size(); t++) {
      if (!CppAD::isnan(y(t))) y(t) = rnorm(mean(state), sd(state));
      state = draw_state<Type>(step.col(state));
    }
    REPORT(y);
  }
  return nll;
}
