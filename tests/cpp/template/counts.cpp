// All that threads share in one template: a wide step, calls of a special function, and a branch to record again.
#include <TMB.hpp>

template <class Type>
Type objective_function<Type>::operator()() {
  DATA_VECTOR(count);
  DATA_VECTOR(x);
  DATA_IVECTOR(site);
  DATA_VECTOR(distance);
  PARAMETER(slope);
  PARAMETER_VECTOR(u, site.maxCoeff() + 1);
  RANDOM_EFFECT(u);

  Type nll = (slope < 0 ? 1 : 2) * slope * slope + (u * u).sum() / 2;
  for (int i = 0; i < count.size(); i++) {
    Type eta = slope * x(i) + u(site(i));
    Type ripple = 0;  // makes the step worth threads
    for (int k = 1; k <= 4; k++) ripple += sin(k * eta);
    nll += exp(eta) - count(i) * eta + 0.01 * ripple;
  }
  for (int i = 0; i < distance.size(); i++) nll += besselK(distance(i) * exp(slope), Type(0.5));
  return nll;
}
