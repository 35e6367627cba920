#include "core/linalg/sparse_cholesky.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/linalg/fronts.hpp"
#include "core/linalg/thin_columns.hpp"

namespace tmbpy {

SparseCholesky::SparseCholesky(std::shared_ptr<const FactorPattern> pattern)
    : pattern_(std::move(pattern)),
      factor_(pattern_->rows.size()),
      pivots_(pattern_->size()),
      work_(pattern_->size()) {}

bool SparseCholesky::factorize(std::span<const double> values) {
  const FactorPattern& pattern = *pattern_;
  has_roots_ = false;
  if (values.size() < factor_.size()) std::ranges::fill(factor_, 0.0);
  for (std::size_t k = 0; k < values.size(); k++) factor_[pattern.entry_positions[k]] = values[k];
  // A pivot that is all rounding error belongs to a singular matrix.
  for (int j = 0; j < pattern.size(); j++) pivots_[j] = 1e-15 * std::abs(factor_[pattern.column_start[j]]);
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
  for (int j = 0; j < pattern.size(); j++) inverse[pattern.column_start[j]] /= 2;
  for (std::size_t k = 0; k < gradient.size(); k++) gradient[k] = 2 * inverse[pattern.entry_positions[k]];
}

Vector SparseCholesky::failed_direction() const {
  Vector direction = Vector::Zero(work_.size());
  work_.setZero();
  work_[failed_column_] = direction[failed_variable()] = 1;
  thin_columns::backward(*pattern_, failed_column_, factor_.data(), work_.data(), direction.data());
  return direction;
}

double SparseCholesky::log_determinant() const {
  // One logarithm serves for as many pivots as a double can multiply.
  double total = 0, product = 1;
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
  work_.array() /= pivots_.array();
  backward(x);
}

void SparseCholesky::solve_root(Eigen::Ref<Vector> x) const {
  work_ = x.cwiseProduct(inverse_roots());
  backward(x);
}

void SparseCholesky::solve_root_transposed(Eigen::Ref<Vector> x) const {
  work_ = gather(x, pattern_->original);
  forward();
  x = work_.cwiseProduct(inverse_roots());
}

Vector SparseCholesky::multiply_root(const Vector& x) const {
  const FactorPattern& pattern = *pattern_;
  Vector product = gather(x, pattern.original);
  for (int j = 0; j < pattern.size(); j++)
    for (int p = pattern.column_start[j] + 1; p < pattern.column_start[j + 1]; p++)
      product[j] += factor_[p] * product[pattern.rows[p]];
  return product.cwiseQuotient(inverse_roots());
}

const Vector& SparseCholesky::inverse_roots() const {
  if (!std::exchange(has_roots_, true)) inverse_roots_ = pivots_.array().rsqrt();
  return inverse_roots_;
}

}  // namespace tmbpy
