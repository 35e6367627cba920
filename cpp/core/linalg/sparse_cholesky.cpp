#include "core/linalg/sparse_cholesky.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/linalg/fronts.hpp"
#include "core/linalg/thin_columns.hpp"

namespace tmbpy {

SparseCholesky::SparseCholesky(std::shared_ptr<const FactorPattern> pattern, std::shared_ptr<const Border> border)
    : pattern_(std::move(pattern)),
      border_(std::move(border)),
      factor_(pattern_->rows.size()),
      pivots_(pattern_->size()),
      work_(pattern_->size()) {}

bool SparseCholesky::factorize(std::span<const double> values) {
  // A pivot that is all rounding error belongs to a singular matrix.
  if (!border_) return factorize_sparse(values, 1e-15);

  // The sparse part alone may be singular, as an intrinsic field is without its constraint. A weak pivot is then
  // raised, and the dense part takes that back. A positive definite H needs no more of that than the border is wide.
  const std::vector<int>& positions = pattern_->entry_positions;
  std::vector<double> sparse(values.begin(), values.begin() + std::ssize(positions));
  LowRank dense(pattern_->size(), *border_, values.subspan(sparse.size()));
  low_rank_.reset();
  for (int raised = 0; !factorize_sparse(sparse, raised < border_->width ? 1e-6 : 1e-15); raised++) {
    const auto diagonal = std::ranges::find(positions, pattern_->column_start[failed_column_]);
    if (raised == border_->width || diagonal == positions.end() || !std::isfinite(failed_pivot())) return false;
    double& entry = sparse[diagonal - positions.begin()];
    const double amount = (entry == 0 ? 1 : std::abs(entry)) + 2 * std::abs(failed_pivot());
    entry += amount;
    dense.take_back(failed_variable(), amount);
  }
  Matrix whitened = dense.columns();
  for (Eigen::Index j = 0; j < whitened.cols(); j++) solve_root_transposed(whitened.col(j));
  return low_rank_.emplace(std::move(dense)).diagonalise(whitened);
}

bool SparseCholesky::factorize_sparse(std::span<const double> values, double least_share) {
  const FactorPattern& pattern = *pattern_;
  has_roots_ = false;
  if (values.size() < factor_.size()) std::ranges::fill(factor_, 0.0);
  for (std::size_t k = 0; k < values.size(); k++) factor_[pattern.entry_positions[k]] = values[k];
  for (int j = 0; j < pattern.size(); j++) pivots_[j] = least_share * std::abs(factor_[pattern.column_start[j]]);
  failed_column_ = thin_columns::factorize(pattern, factor_.data(), pivots_.data());
  if (failed_column_ == pattern.thin)
    failed_column_ = fronts::factorize(pattern, factor_.data(), pivots_.data(), workspace_.of_size(pattern.workspace));
  return failed_column_ == pattern.size();
}

// The sweeps work on a symmetric gradient, in which an entry and its mirror image take half each.
void SparseCholesky::pull_back(std::vector<double>& gradient) const {
  const FactorPattern& pattern = *pattern_;
  fronts::pull_back(pattern, factor_.data(), gradient.data(), workspace_.of_size(pattern.workspace));
  thin_columns::pull_back(pattern, factor_.data(), gradient.data());
  Vector::Map(gradient.data(), std::ssize(gradient)) *= 2;
  for (int j = 0; j < pattern.size(); j++) gradient[pattern.column_start[j]] /= 2;
}

void SparseCholesky::invert_on_pattern(std::span<double> inverse) const {
  fronts::invert(*pattern_, factor_.data(), inverse.data(), workspace_.of_size(pattern_->workspace));
  thin_columns::invert(*pattern_, factor_.data(), inverse.data());
}

void SparseCholesky::log_determinant_gradient(std::span<double> gradient) const {
  const FactorPattern& pattern = *pattern_;
  const std::span inverse(inverse_.of_size(factor_.size()), factor_.size());
  invert_on_pattern(inverse);
  if (low_rank_) {
    const auto [z, weights] = dense_inverse();
    for (int j = 0; j < pattern.size(); j++)
      for (int p = pattern.column_start[j]; p < pattern.column_start[j + 1]; p++)
        inverse[p] += z.row(pattern.original[j]).cwiseProduct(z.row(pattern.original[pattern.rows[p]])).dot(weights);
    Matrix solved = low_rank_->columns().leftCols(border_->width);
    for (Eigen::Index j = 0; j < solved.cols(); j++) solve(solved.col(j));
    low_rank_->log_determinant_gradient(*border_, solved, gradient.subspan(pattern.entry_positions.size()));
  }
  for (int j = 0; j < pattern.size(); j++) inverse[pattern.column_start[j]] /= 2;
  for (std::size_t k = 0; k < pattern.entry_positions.size(); k++)
    gradient[k] = 2 * inverse[pattern.entry_positions[k]];
}

SparseCholesky::DenseInverse SparseCholesky::dense_inverse() const {
  if (!low_rank_) return {Matrix(pattern_->size(), 0), {}};
  DenseInverse part{low_rank_->axes(), low_rank_->stretches().array().inverse() - 1};
  for (Eigen::Index k = 0; k < part.z.cols(); k++) {
    work_ = part.z.col(k).cwiseProduct(inverse_roots());
    backward(part.z.col(k));
  }
  return part;
}

int SparseCholesky::failed_variable() const {
  if (!low_rank_) return pattern_->original[failed_column_];
  int largest = 0;
  failed_direction().cwiseAbs().maxCoeff(&largest);
  return largest;
}

double SparseCholesky::failed_pivot() const {
  return low_rank_ ? low_rank_->stretches()[0] : factor_[pattern_->column_start[failed_column_]];
}

Vector SparseCholesky::failed_direction() const {
  if (low_rank_) return dense_inverse().z.col(0);
  Vector direction = Vector::Zero(work_.size());
  work_.setZero();
  work_[failed_column_] = direction[failed_variable()] = 1;
  thin_columns::backward(*pattern_, failed_column_, factor_.data(), work_.data(), direction.data());
  return direction;
}

double SparseCholesky::log_determinant() const {
  // One logarithm serves for as many pivots as a double can multiply.
  double total = low_rank_ ? low_rank_->stretches().array().log().sum() : 0, product = 1;
  for (const double pivot : pivots_) {
    const double next = product * pivot;
    if (next > 1e-250 && next < 1e250) {
      product = next;
    } else {
      total += std::log(product);
      product = pivot;
    }
  }
  return total + std::log(product);
}

void SparseCholesky::forward() const {
  thin_columns::forward(*pattern_, factor_.data(), work_.data());
  fronts::forward(*pattern_, factor_.data(), work_.data(), workspace_.of_size(pattern_->workspace));
}

void SparseCholesky::backward(Eigen::Ref<Vector> result) const {
  const FactorPattern& pattern = *pattern_;
  fronts::backward(pattern, factor_.data(), work_.data(), workspace_.of_size(pattern.workspace));
  for (int j = pattern.thin; j < pattern.size(); j++) result[pattern.original[j]] = work_[j];
  thin_columns::backward(pattern, pattern.thin, factor_.data(), work_.data(), result.data());
}

void SparseCholesky::solve(Eigen::Ref<Vector> x) const {
  work_ = gather(x, pattern_->original);
  forward();
  if (low_rank_) {
    work_.array() *= inverse_roots().array();
    low_rank_->stretch(-1, work_);
    work_.array() *= inverse_roots().array();
  } else {
    work_.array() /= pivots_.array();
  }
  backward(x);
}

void SparseCholesky::solve_root(Eigen::Ref<Vector> x) const {
  if (low_rank_) low_rank_->stretch(-0.5, x);
  work_ = x.cwiseProduct(inverse_roots());
  backward(x);
}

void SparseCholesky::solve_root_transposed(Eigen::Ref<Vector> x) const {
  work_ = gather(x, pattern_->original);
  forward();
  x = work_.cwiseProduct(inverse_roots());
  if (low_rank_) low_rank_->stretch(-0.5, x);
}

Vector SparseCholesky::multiply_root(const Vector& x) const {
  const FactorPattern& pattern = *pattern_;
  Vector product = gather(x, pattern.original);
  for (int j = 0; j < pattern.size(); j++)
    for (int p = pattern.column_start[j] + 1; p < pattern.column_start[j + 1]; p++)
      product[j] += factor_[p] * product[pattern.rows[p]];
  product.array() /= inverse_roots().array();
  if (low_rank_) low_rank_->stretch(0.5, product);
  return product;
}

const Vector& SparseCholesky::inverse_roots() const {
  if (!std::exchange(has_roots_, true)) inverse_roots_ = pivots_.array().rsqrt();
  return inverse_roots_;
}

}  // namespace tmbpy
