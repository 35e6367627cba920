// Eight schools with a known mean of zero (Brehm et al., Model 1), centred or not.
#include <TMB.hpp>

template <class Type>
Type objective_function<Type>::operator()() {
  DATA_VECTOR(y);
  DATA_VECTOR(se);
  DATA_INTEGER(centred, 0);
  PARAMETER(log_tau);
  PARAMETER_VECTOR(u, y.size());
  RANDOM_EFFECT(u);

  const Type tau = exp(log_tau), spread = centred ? tau : 1;
  const vector<Type> effect = tau / spread * u;
  ADREPORT(tau);
  return -sum(dnorm(u, Type(0), spread, true)) - sum(dnorm(y, effect, se, true));
}
