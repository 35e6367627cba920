#include "core/linalg/low_rank.hpp"

#include <Eigen/Eigenvalues>

#include "core/linalg/blas.hpp"

namespace tmbpy {

LowRank::LowRank(int size, const Border& border, std::span<const double> values)
    : columns_(Matrix::Zero(size, border.width)), inverse_corner_(border.width, border.width) {
  Matrix corner = Matrix::Zero(border.width, border.width);
  for (std::size_t k = 0; k < values.size(); k++) {
    const auto [row, column] = border.entries[k];
    if (column < size) {
      columns_(column, row - size) = values[k];
    } else {
      corner(row - size, column - size) = corner(column - size, row - size) = values[k];
    }
  }
  blas::LU(corner).invert(inverse_corner_);
}

void LowRank::take_back(int variable, double amount) {
  const Eigen::Index last = columns_.cols();
  columns_.conservativeResizeLike(Matrix::Zero(columns_.rows(), last + 1));
  inverse_corner_.conservativeResizeLike(Matrix::Zero(last + 1, last + 1));
  columns_(variable, last) = 1;
  inverse_corner_(last, last) = amount;
}

bool LowRank::diagonalise(const Matrix& whitened) {
  // Gram-Schmidt, twice over. A column that the others span adds no axis, and so no rounding from their stretches.
  Matrix basis(whitened.rows(), whitened.cols());
  Eigen::Index rank = 0;
  for (Eigen::Index j = 0; j < whitened.cols(); j++) {
    Vector rest = whitened.col(j);
    for (int pass = 0; pass < 2; pass++)
      for (Eigen::Index k = 0; k < rank; k++) rest -= basis.col(k).dot(rest) * basis.col(k);
    if (!(rest.norm() <= 1e-14 * whitened.col(j).norm())) basis.col(rank++) = rest / rest.norm();
  }
  Matrix weights(rank, whitened.cols());
  axes_.resize(whitened.rows(), rank);
  stretches_.resize(rank);
  if (rank == 0) return true;
  blas::multiply(1, basis.leftCols(rank).transpose(), whitened, 0, weights);
  const Matrix pulled = weights.lazyProduct(inverse_corner_);
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(Matrix::Identity(rank, rank) -
                                                     pulled.lazyProduct(weights.transpose()));
  blas::multiply(1, basis.leftCols(rank), solver.eigenvectors(), 0, axes_);
  stretches_ = solver.eigenvalues();
  return stretches_.allFinite() && stretches_[0] > 1e-13;
}

void LowRank::stretch(double power, Eigen::Ref<Vector> x) const {
  for (Eigen::Index k = 0; k < axes_.cols(); k++)
    x += (std::pow(stretches_[k], power) - 1) * axes_.col(k).dot(x) * axes_.col(k);
}

// They are entries of the whole symmetric matrix's inverse, since its determinant is det(H) det(D).
void LowRank::log_determinant_gradient(const Border& border, const Matrix& solved, std::span<double> gradient) const {
  const Eigen::Index size = columns_.rows(), width = border.width;
  const Matrix inverse = inverse_corner_.topLeftCorner(width, width);
  Matrix side(size, width), middle(width, width);
  blas::multiply(-1, solved, inverse, 0, side);
  blas::multiply(1, columns_.leftCols(width).transpose(), side, 0, middle);
  const Matrix corner = inverse - inverse.lazyProduct(middle);
  for (std::size_t k = 0; k < gradient.size(); k++) {
    const auto [row, column] = border.entries[k];
    gradient[k] =
        (row == column ? 1 : 2) * (column < size ? side(column, row - size) : corner(row - size, column - size));
  }
}

}  // namespace tmbpy
