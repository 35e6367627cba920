#include "core/linalg/sparse_cholesky.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tmbpy {

SparseCholesky::SparseCholesky(std::shared_ptr<const FactorPattern> pattern)
    : pattern_(std::move(pattern)),
      factor_(pattern_->rows.size()),
      pivots_(pattern_->size()),
      work_(pattern_->size()) {}

// x -= weight * (the column of L, from this position down)
inline void SparseCholesky::subtract_column(int position, int column, double weight, double* x) const {
  const int count = pattern_->column_start[column + 1] - position;
  const int* rows = pattern_->rows.data() + position;
  const double* values = factor_.data() + position;
  if (count > 8 && pattern_->dense_from(position, column)) {
    Vector::Map(x + rows[0], count) -= weight * Vector::Map(values, count);
  } else {
    for (int i = 0; i < count; i++) x[rows[i]] -= weight * values[i];
  }
}

// Left-looking: each column takes its updates from the earlier columns that reach its row.
bool SparseCholesky::factorize(std::span<const double> values) {
  const FactorPattern& pattern = *pattern_;
  has_roots_ = false;
  std::ranges::fill(factor_, 0.0);
  for (std::size_t k = 0; k < values.size(); k++) factor_[pattern.entry_positions[k]] = values[k];
  double* x = work_.data();
  for (int j = 0; j < pattern.size(); j++) {
    const int begin = pattern.column_start[j], end = pattern.column_start[j + 1];
    for (int p = begin; p < end; p++) x[pattern.rows[p]] = factor_[p];
    const double diagonal = x[j];
    for (int r = pattern.row_start[j]; r < pattern.row_start[j + 1]; r++) {
      const auto [column, position] = pattern.by_row[r];
      subtract_column(position, column, factor_[position] * pivots_[column], x);
    }
    const double pivot = factor_[begin] = pivots_[j] = x[j];
    // A pivot that is all rounding error belongs to a singular matrix.
    if (!(pivot > 1e-15 * diagonal && pivot > 0 && std::isfinite(pivot))) {
      failed_column_ = j;
      return false;
    }
    const double inverse = 1 / pivot;
    for (int p = begin + 1; p < end; p++) factor_[p] = x[pattern.rows[p]] * inverse;
  }
  return true;
}

void SparseCholesky::pull_back(std::vector<double>& gradient) const {
  const FactorPattern& pattern = *pattern_;
  double* x = work_.data();
  for (int j = pattern.size(); j-- > 0;) {
    const int begin = pattern.column_start[j], end = pattern.column_start[j + 1];
    const double inverse = 1 / pivots_[j];
    for (int p = begin + 1; p < end; p++) gradient[begin] -= factor_[p] * (x[pattern.rows[p]] = gradient[p] *= inverse);
    x[j] = gradient[begin];
    for (int r = pattern.row_start[j]; r < pattern.row_start[j + 1]; r++) {
      const auto [column, position] = pattern.by_row[r];
      const int count = pattern.column_start[column + 1] - position;
      const int* rows = pattern.rows.data() + position;
      const double *values = factor_.data() + position, weight = values[0] * pivots_[column];
      double *adjoints = gradient.data() + position, total = 0;
      if (count > 8 && pattern.dense_from(position, column)) {
        total = Vector::Map(x + j, count).dot(Vector::Map(values, count));
        Vector::Map(adjoints, count) -= weight * Vector::Map(x + j, count);
      } else {
        for (int i = 0; i < count; i++) {
          total += x[rows[i]] * values[i];
          adjoints[i] -= weight * x[rows[i]];
        }
      }
      adjoints[0] -= total * pivots_[column];
      gradient[pattern.column_start[column]] -= total * values[0];
    }
  }
}

std::vector<double> SparseCholesky::half_log_determinant_gradient() const {
  std::vector<double> gradient(factor_.size());
  for (int j = 0; j < pattern_->size(); j++) gradient[pattern_->column_start[j]] = 0.5 / pivots_[j];
  return gradient;
}

Vector SparseCholesky::failed_direction() const {
  Vector direction = Vector::Zero(work_.size());
  work_.setZero();
  work_[failed_column_] = direction[failed_variable()] = 1;
  backward(failed_column_, direction);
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
  for (int j = 0; j < pattern_->size(); j++) subtract_column(pattern_->column_start[j] + 1, j, work_[j], work_.data());
}

void SparseCholesky::backward(int columns, Eigen::Ref<Vector> result) const {
  const FactorPattern& pattern = *pattern_;
  for (int j = columns; j-- > 0;) {
    double x = work_[j];
    for (int p = pattern.column_start[j + 1]; --p > pattern.column_start[j];) x -= factor_[p] * work_[pattern.rows[p]];
    result[pattern.original[j]] = work_[j] = x;
  }
}

void SparseCholesky::solve(Eigen::Ref<Vector> x) const {
  work_ = gather(x, pattern_->original);
  forward();
  work_.array() /= pivots_.array();
  backward(pattern_->size(), x);
}

void SparseCholesky::solve_root(Eigen::Ref<Vector> x) const {
  work_ = x.cwiseProduct(inverse_roots());
  backward(pattern_->size(), x);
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
