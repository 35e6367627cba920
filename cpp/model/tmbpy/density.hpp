// Multivariate Gaussian densities. Calling one gives the negative log density at a mean of zero.
#pragma once

#include "tmbpy/containers.hpp"
#include "tmbpy/draws.hpp"
#include "tmbpy/log_densities.hpp"

namespace density {

template <class Type>
class MVNORM_t {
 public:
  MVNORM_t() = default;
  MVNORM_t(const matrix<Type>& covariance) { setSigma(covariance); }

  void setSigma(const matrix<Type>& covariance);
  matrix<Type> cov() const { return covariance_; }

  Type Quadform(const vector<Type>& x) const;
  Type operator()(const vector<Type>& x) const { return 0.5 * Quadform(x) + log_normaliser_; }

  vector<Type> simulate() const;
  void simulate(vector<Type>& x) const { x = simulate(); }

 private:
  matrix<Type> covariance_, factor_;
  Type log_normaliser_ = 0;
};

// Eigen's Cholesky tests each pivot, which would branch on parameters. Here a bad pivot gives NaN.
template <class Type>
void MVNORM_t<Type>::setSigma(const matrix<Type>& covariance) {
  const Eigen::Index n = covariance.rows();
  if (covariance.cols() != n)
    tmbpy::model::fail("MVNORM needs a square covariance matrix, but has one of " + std::to_string(n) + " x " +
                       std::to_string(covariance.cols()));
  covariance_ = covariance;
  factor_.setZero(n, n);
  log_normaliser_ = static_cast<double>(n) * tmbpy::model::log_sqrt_two_pi;
  for (Eigen::Index j = 0; j < n; j++) {
    for (Eigen::Index i = j; i < n; i++) {
      Type rest = covariance(i, j);
      for (Eigen::Index k = 0; k < j; k++) rest -= factor_(i, k) * factor_(j, k);
      factor_(i, j) = i == j ? sqrt(rest) : rest / factor_(j, j);
    }
    log_normaliser_ += log(factor_(j, j));
  }
}

template <class Type>
Type MVNORM_t<Type>::Quadform(const vector<Type>& x) const {
  using tmbpy::model::extent;
  if (x.size() != factor_.rows()) tmbpy::model::fail_sizes("MVNORM", extent(factor_), extent(x));
  vector<Type> white = x;
  Type total(0);
  for (Eigen::Index i = 0; i < x.size(); i++) {
    for (Eigen::Index k = 0; k < i; k++) white(i) -= factor_(i, k) * white(k);
    white(i) /= factor_(i, i);
    total += white(i) * white(i);
  }
  return total;
}

template <class Type>
vector<Type> MVNORM_t<Type>::simulate() const {
  return factor_ * rnorm(static_cast<int>(factor_.rows()), Type(0), Type(1));
}

template <class Type>
MVNORM_t<Type> MVNORM(const matrix<Type>& covariance) {
  return MVNORM_t<Type>(covariance);
}

}  // namespace density
