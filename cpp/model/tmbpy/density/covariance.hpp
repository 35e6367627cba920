// Densities that are given by a covariance matrix. Calling any density gives its negative logarithm at a mean of zero.
#pragma once

#include "tmbpy/density/factors.hpp"

namespace density {

template <class Type>
class N01 : public tmbpy::model::Gaussian<N01<Type>, Type> {
 public:
  using tmbpy::model::Gaussian<N01, Type>::operator(), tmbpy::model::Gaussian<N01, Type>::simulate;
  Type operator()(const Type& x) const { return 0.5 * (x * x) + tmbpy::model::log_sqrt_two_pi; }
  vector<Type> simulate() const { return this->draw(1); }
  void add_factors(tmbpy::model::Field<Type>&) const {}
};

template <class Type>
class MVNORM_t : public tmbpy::model::Gaussian<MVNORM_t<Type>, Type> {
 public:
  MVNORM_t() = default;
  MVNORM_t(const matrix<Type>& covariance, bool = true) { setSigma(covariance); }

  void setSigma(const matrix<Type>& covariance, bool = true);
  matrix<Type> cov() const { return covariance_; }

  Type Quadform(const vector<Type>& x) const;
  Type operator()(const vector<Type>& x) const;
  // Integrates out the elements whose `keep` is 0.
  Type operator()(const vector<Type>& x, const vector<Type>& keep) const;

  using tmbpy::model::Gaussian<MVNORM_t, Type>::simulate;
  vector<Type> simulate() const { return this->draw(covariance_.rows()); }
  void add_factors(tmbpy::model::Field<Type>& field) const;

 private:
  matrix<Type> covariance_, factor_;
  bool inverted_ = false;  // whether the factor is the whole inverse, and not Cholesky's
  Type log_determinant_ = 0;
};

template <class Type>
void MVNORM_t<Type>::setSigma(const matrix<Type>& covariance, bool) {
  using namespace tmbpy::model;
  require_square("MVNORM", covariance);
  factor_ = covariance_ = covariance;
  inverted_ = inverts_as_block(covariance);
  log_determinant_ = inverted_ ? invert(factor_, Symmetry::positive_definite).log_abs
                               : tmbpy::dense::cholesky(factor_.data(), factor_.rows());
}

template <class Type>
Type MVNORM_t<Type>::Quadform(const vector<Type>& x) const {
  using tmbpy::model::extent;
  if (x.size() != factor_.rows()) tmbpy::model::fail_sizes("MVNORM", extent(factor_), extent(x));
  vector<Type> y = inverted_ ? factor_ * x : x;
  if (!inverted_) tmbpy::dense::solve_lower(factor_.data(), y.size(), y.data());
  return tmbpy::dense::dot((inverted_ ? x : y).data(), y.data(), y.size());
}

template <class Type>
Type MVNORM_t<Type>::operator()(const vector<Type>& x) const {
  return 0.5 * Quadform(x) + (0.5 * log_determinant_ + static_cast<double>(x.size()) * tmbpy::model::log_sqrt_two_pi);
}

// A dropped element becomes an independent zero, with the variance at which its density is 1.
template <class Type>
Type MVNORM_t<Type>::operator()(const vector<Type>& x, const vector<Type>& keep) const {
  using tmbpy::model::extent;
  if (keep.size() != x.size()) tmbpy::model::fail_sizes("MVNORM's keep", extent(x), extent(keep));
  matrix<Type> kept = covariance_;
  vector<Type> masked = x;
  for (Eigen::Index j = 0; j < kept.cols(); j++) {
    for (Eigen::Index i = 0; i < kept.rows(); i++) kept(i, j) *= keep(i) * keep(j);
    kept(j, j) += (1.0 - keep(j)) / (2 * M_PI);
    masked(j) = CppAD::azmul(keep(j), x(j));
  }
  return MVNORM_t(kept)(masked);
}

template <class Type>
void MVNORM_t<Type>::add_factors(tmbpy::model::Field<Type>& field) const {
  using namespace tmbpy::model;
  const Eigen::Index n = factor_.rows();
  matrix<Type> whitening = identity<Type>(inverted_ ? 0 : n);
  for (Eigen::Index j = 0; j < whitening.cols(); j++) tmbpy::dense::solve_lower(factor_.data(), n, &whitening(0, j));
  field.factors.push_back(
      {field.axes.take("MVNORM", n), entries_of(inverted_ ? factor_ : whitening), !inverted_, -log_determinant_});
}

template <class Type>
MVNORM_t<Type> MVNORM(const matrix<Type>& covariance, bool = true) {
  return MVNORM_t<Type>(covariance);
}

// `theta` fills the strict lower triangle of a unit-diagonal L by rows, and L L' is scaled to a correlation matrix.
template <class Type>
class UNSTRUCTURED_CORR_t : public MVNORM_t<Type> {
 public:
  UNSTRUCTURED_CORR_t() = default;
  UNSTRUCTURED_CORR_t(const vector<Type>& theta) {
    const Eigen::Index n = std::lround((1 + std::sqrt(1 + 8 * theta.size())) / 2);
    if (n * (n - 1) / 2 != theta.size())
      tmbpy::model::fail("UNSTRUCTURED_CORR needs n (n - 1) / 2 parameters, but has " + std::to_string(theta.size()));
    matrix<Type> upper = tmbpy::model::identity<Type>(n), correlation = upper;
    for (Eigen::Index i = 0, k = 0; i < n; i++) {
      for (Eigen::Index j = 0; j < i; j++) upper(j, i) = theta(k++);
      const Type square = tmbpy::dense::dot(&upper(0, i), &upper(0, i), i + 1);
      for (Eigen::Index j = 0; j <= i; j++) upper(j, i) /= sqrt(square);
      for (Eigen::Index j = 0; j < i; j++) {
        correlation(i, j) = tmbpy::dense::dot(&upper(0, i), &upper(0, j), j + 1);
        correlation(j, i) = correlation(i, j);
      }
    }
    this->setSigma(correlation);
  }
};

template <class Type>
UNSTRUCTURED_CORR_t<Type> UNSTRUCTURED_CORR(const vector<Type>& theta) {
  return UNSTRUCTURED_CORR_t<Type>(theta);
}

}  // namespace density

namespace atomic {

template <class Type>
Type nldmvnorm(const vector<Type>& x, const matrix<Type>& covariance) {
  return density::MVNORM(covariance)(x);
}

}  // namespace atomic
