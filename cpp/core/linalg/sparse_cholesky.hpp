// P H P' = L D L' for a sparse symmetric H. Copies share the pattern and have their own values.
// With a border, that is the factor of H's sparse part: see LowRank.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "core/linalg/dense.hpp"
#include "core/linalg/factor_pattern.hpp"
#include "core/linalg/low_rank.hpp"

namespace tmbpy {

class SparseCholesky {
 public:
  explicit SparseCholesky(std::shared_ptr<const FactorPattern> pattern, std::shared_ptr<const Border> border = {});

  // `values` follow the pattern's entries, and then the border's. Stops, and returns false, at the first pivot that is
  // not positive.
  bool factorize(std::span<const double> values);

  // After a failure: the variable whose pivot it was, and a direction d with d'Hd equal to that pivot.
  int failed_variable() const;
  double failed_pivot() const;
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
  // triangle, at the same positions. It takes no border.
  void pull_back(std::vector<double>& gradient) const;
  // The derivative of log det(H) in each of the pattern's entries. One off the diagonal stands for two of H's.
  void log_determinant_gradient(std::span<double> gradient) const;
  // H^-1 is the sparse part's inverse, plus Z diag(weights) Z'. The first gives its entries at the positions of
  // values().
  void invert_on_pattern(std::span<double> inverse) const;
  struct DenseInverse {
    Matrix z;
    Vector weights;
  };
  DenseInverse dense_inverse() const;

  const FactorPattern& pattern() const { return *pattern_; }
  // L below the diagonal, and D on it.
  const std::vector<double>& values() const { return factor_; }

 private:
  // Memory that holds nothing between calls, and so is not copied.
  class Scratch {
   public:
    Scratch() = default;
    Scratch(const Scratch&) {}
    Scratch& operator=(const Scratch&) { return *this; }
    double* of_size(std::size_t size) {
      values_.resize(static_cast<Eigen::Index>(size));
      return values_.data();
    }

   private:
    Vector values_;
  };

  bool factorize_sparse(std::span<const double> values, double least_share);
  const Vector& inverse_roots() const;
  void forward() const;
  void backward(Eigen::Ref<Vector> result) const;

  std::shared_ptr<const FactorPattern> pattern_;
  std::shared_ptr<const Border> border_;
  std::optional<LowRank> low_rank_;
  std::vector<double> factor_;
  Vector pivots_;
  mutable Vector work_, inverse_roots_;
  mutable Scratch workspace_, inverse_;
  mutable bool has_roots_ = false;
  int failed_column_ = 0;
};

}  // namespace tmbpy
