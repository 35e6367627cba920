// Poisson counts over a Matern field of smoothness 1, as an SPDE on a mesh (Lindgren, Rue and Lindstrom, 2011).
#include <TMB.hpp>

template <class Type>
Type objective_function<Type>::operator()() {
  DATA_VECTOR(count);
  DATA_MATRIX(X);
  DATA_STRUCT(mesh, R_inla::spde_t);                // the finite element matrices M0, M1 and M2
  DATA_SPARSE_MATRIX(A);                            // interpolates from the mesh's nodes to the observations
  const Type log_width = 0.5 * log(mesh.M0.sum());  // M0 sums to the mesh's area

  PARAMETER_VECTOR(beta, X.cols());
  PARAMETER(log_range, log_width - 1.5);  // where the correlation falls to 0.14
  PARAMETER(log_sigma, -1);
  PARAMETER_VECTOR(field, A.cols());
  RANDOM_EFFECT(field);

  PRIOR(log_range, dnorm(log_range, log_width - 1.5, 1, true));
  PRIOR(log_sigma, dnorm(log_sigma, -1, 2, true));

  const Type range = exp(log_range), sigma = exp(log_sigma), kappa = sqrt(8.0) / range;
  // Q_spde alone gives a variance of 1 / (4 pi kappa^2).
  const auto matern = density::SCALE(density::GMRF(R_inla::Q_spde(mesh, kappa)), sigma * kappa * sqrt(4 * M_PI));
  const vector<Type> mean = exp(X * beta + A * field), log_lik = dpois(count, mean, true);

  ADREPORT(range);
  ADREPORT(sigma);
  REPORT(log_lik);
  SIMULATE {
    count = rpois(mean);
    REPORT(count);
  }
  return matern(field) - sum(log_lik);
}
