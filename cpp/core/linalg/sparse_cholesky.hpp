// P H P' = L D L' for a sparse symmetric H. Copies share the pattern and have their own values.
#pragma once

#include <memory>
#include <span>

#include "core/linalg/dense.hpp"
#include "core/linalg/factor_pattern.hpp"

namespace tmbpy {

class SparseCholesky {
 public:
  explicit SparseCholesky(std::shared_ptr<const FactorPattern> pattern);

  // `values` follow the pattern's entries. Stops, and returns false, at the first pivot that is not positive.
  bool factorize(std::span<const double> values);

  // After a failure: the variable whose pivot it was, and a direction d with d'Hd equal to that pivot.
  int failed_variable() const { return pattern_->original[failed_column_]; }
  double failed_pivot() const { return factor_[pattern_->column_start[failed_column_]]; }
  Vector failed_direction() const;

  // After a success.
  double log_determinant() const;
  void solve(Eigen::Ref<Vector> x) const;
  // With H = R'R: R^-1 x turns white noise into a draw of precision H. The noise is in the permuted order.
  void solve_root(Eigen::Ref<Vector> x) const;
  void solve_root_transposed(Eigen::Ref<Vector> x) const;
  Vector multiply_root(const Vector& x) const;
  const Vector& pivots() const { return pivots_; }

  // The factorisation's reverse sweep, at twice its cost. It turns a gradient in values() into one in H's lower
  // triangle, at the same positions.
  void pull_back(std::vector<double>& gradient) const;
  // That of log det(H) / 2, in values().
  std::vector<double> half_log_determinant_gradient() const;

  const FactorPattern& pattern() const { return *pattern_; }
  // L below the diagonal, and D on it.
  const std::vector<double>& values() const { return factor_; }

 private:
  void subtract_column(int position, int column, double weight, double* x) const;
  const Vector& inverse_roots() const;
  void forward() const;
  void backward(int columns, Eigen::Ref<Vector> result) const;

  std::shared_ptr<const FactorPattern> pattern_;
  std::vector<double> factor_;
  Vector pivots_;
  mutable Vector work_, inverse_roots_;
  mutable bool has_roots_ = false;
  int failed_column_ = 0;
};

}  // namespace tmbpy
