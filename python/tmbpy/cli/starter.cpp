// Counts at several sites: a Poisson regression with a random intercept for each site.
#include <TMB.hpp>

template <class Type>
Type objective_function<Type>::operator()() {
  // Data, by their names in the file. A factor has a code from 0 for each label.
  DATA_VECTOR(count);
  DATA_VECTOR(rain);
  DATA_FACTOR(site);
  DATA_VECTOR_INDICATOR(keep, count);  // all ones, except while residuals are computed

  // Parameters start at 0 unless they are given a start. A standard deviation stays positive through its log.
  PARAMETER(intercept);
  PARAMETER(slope);
  PARAMETER(log_sd, -1);
  PARAMETER_VECTOR(u, site.maxCoeff() + 1);  // one for each site
  RANDOM_EFFECT(u);                          // the fit integrates these out

  // Priors count only when sampling. A last argument of `true` asks for the log density.
  PRIOR(intercept, dnorm(intercept, 0, 5, true));
  PRIOR(slope, dnorm(slope, 0, 2, true));
  PRIOR(log_sd, dnorm(log_sd, -1, 1, true));

  Type sd = exp(log_sd);
  vector<Type> mean = exp(intercept + slope * rain + u(site));
  ADREPORT(sd);  // gets a standard error, and a value in each posterior draw
  SIMULATE {
    count = rpois(mean);
    REPORT(count);
  }

  // The negative log-likelihood of the random effects and the data together.
  return -sum(dnorm(u, 0, sd, true)) - sum(keep * dpois(count, mean, true));
}
