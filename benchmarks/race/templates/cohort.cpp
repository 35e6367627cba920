// Age-structured stock assessment: a deep recursion, and a dense Hessian in the recruitment deviations.
#include <TMB.hpp>
template <class Type>
Type objective_function<Type>::operator()() {
  DATA_MATRIX(log_catch);   // years x ages
  DATA_MATRIX(log_survey);  // years x ages
  DATA_VECTOR(weight);
  DATA_SCALAR(mortality);
  PARAMETER(log_recruits);
  PARAMETER(age50);
  PARAMETER(log_q);
  PARAMETER_VECTOR(log_sd);  // recruitment, fishing, catch, survey
  PARAMETER_VECTOR(deviation);
  PARAMETER_VECTOR(log_f);

  int years = log_catch.rows(), ages = log_catch.cols();
  vector<Type> sd = exp(log_sd), n(ages), biomass(years);
  for (int a = 0; a < ages; a++) n(a) = exp(log_recruits - mortality * a);
  Type nll = -sum(dnorm(deviation, Type(0), sd(0), true)) - dnorm(log_f(0), Type(-1), Type(1), true);
  for (int t = 0; t < years; t++) {
    if (t > 0) nll -= dnorm(log_f(t), log_f(t - 1), sd(1), true);
    biomass(t) = (n * weight).sum();
    vector<Type> next(ages);
    next(0) = exp(log_recruits + deviation(t)) * biomass(t) / (biomass(t) + Type(200));
    for (int a = 0; a < ages; a++) {
      Type f = exp(log_f(t)) * invlogit(Type(a) - age50), z = f + mortality, survivors = n(a) * exp(-z);
      nll -= dnorm(log_catch(t, a), log(f / z * (n(a) - survivors)), sd(2), true);
      nll -= dnorm(log_survey(t, a), log_q + log(n(a)), sd(3), true);
      if (a + 1 < ages)
        next(a + 1) = survivors;
      else
        next(a) += survivors;
    }
    n = next;
  }
  ADREPORT(biomass);
  return nll;
}
