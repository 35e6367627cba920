// Poisson counts by area and year. The log relative risk is separable: an AR(1) over the years, of a conditional
// autoregression over the areas. Counts may be missing.
#include <TMB.hpp>

template <class Type>
Type objective_function<Type>::operator()() {
  DATA_MATRIX(count);  // areas x years
  DATA_MATRIX(expected);
  DATA_SPARSE_MATRIX(neighbours);  // symmetric, with 1 for each pair that share a border
  const int areas = count.rows(), years = count.cols();

  PARAMETER(mu);
  PARAMETER(atanh_phi);
  PARAMETER(logit_lambda);  // from independent areas to an intrinsic autoregression
  PARAMETER(log_sigma, -1);
  PARAMETER_ARRAY(field, areas, years);
  RANDOM_EFFECT(field);

  PRIOR(atanh_phi, dnorm(atanh_phi, 0, 1, true));
  PRIOR(logit_lambda, dnorm(logit_lambda, 0, 2, true));
  PRIOR(log_sigma, dnorm(log_sigma, -1, 2, true));

  const Type phi = tanh(atanh_phi), lambda = invlogit(logit_lambda), sigma = exp(log_sigma);
  const vector<Type> degree = neighbours * vector<Type>(vector<Type>::Ones(areas));
  Eigen::SparseMatrix<Type> Q = -lambda * neighbours;
  for (int i = 0; i < areas; i++) Q.coeffRef(i, i) += 1 - lambda + lambda * degree(i);

  using namespace density;
  Type nll = SCALE(SEPARABLE(AR1(phi), GMRF(Q)), sigma)(field);  // the first acts on the last dimension
  for (int t = 0; t < years; t++)
    for (int i = 0; i < areas; i++) {
      if (CppAD::isnan(count(i, t))) continue;
      const Type mean = expected(i, t) * exp(mu + field(i, t));
      nll -= dpois(count(i, t), mean, true);
      SIMULATE count(i, t) = rpois(mean);
    }

  ADREPORT(phi);
  ADREPORT(lambda);
  ADREPORT(sigma);
  SIMULATE REPORT(count);
  return nll;
}
