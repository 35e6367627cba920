// The dense part of H = S - B D^-1 B', where S is sparse and B has few columns. It arises from sums over many random
// effects. Given S = R'R, it is kept as H = R'(I + U (Lambda - I) U')R, with orthonormal U and diagonal Lambda.
#pragma once

#include <span>
#include <vector>

#include "core/linalg/adjacency.hpp"
#include "core/linalg/dense.hpp"

namespace tmbpy {

// The entries of B and D, as the last rows of the symmetric matrix [S B; B' D]. Each has row >= column.
struct Border {
  int width = 0;
  std::vector<MatrixEntry> entries;
};

class LowRank {
 public:
  // `values` follow the border's entries.
  LowRank(int size, const Border& border, std::span<const double> values);

  // Makes up for adding `amount` to a diagonal entry of S.
  void take_back(int variable, double amount);
  const Matrix& columns() const { return columns_; }
  // From R^-T B. False if H is not positive definite.
  bool diagonalise(const Matrix& whitened);

  const Matrix& axes() const { return axes_; }
  const Vector& stretches() const { return stretches_; }  // ascending
  // x = (I + U (Lambda^power - I) U') x
  void stretch(double power, Eigen::Ref<Vector> x) const;

  // The derivatives of log det(H) in the border's entries, from H^-1 B.
  void log_determinant_gradient(const Border& border, const Matrix& solved, std::span<double> gradient) const;

 private:
  Matrix columns_, inverse_corner_, axes_;
  Vector stretches_;
};

}  // namespace tmbpy
