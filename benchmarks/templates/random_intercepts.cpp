// A regression with a centred random intercept for each subject (Brehm et al., Model 2).
#include <TMB.hpp>

template <class Type>
Type objective_function<Type>::operator()() {
  DATA_VECTOR(y);
  DATA_VECTOR(x);
  DATA_IVECTOR(subject);
  PARAMETER_VECTOR(beta, 2);
  PARAMETER(log_sigma);
  PARAMETER(log_tau);
  PARAMETER_VECTOR(a, subject.maxCoeff() + 1);
  RANDOM_EFFECT(a);

  const Type tau = exp(log_tau);
  const vector<Type> mean = beta(0) + beta(1) * x + a(subject);
  ADREPORT(tau);
  return -sum(dnorm(a, Type(0), tau, true)) - sum(dnorm(y, mean, exp(log_sigma), true));
}
