#include "core/linalg/selected_inverse.hpp"

#include <algorithm>
#include <utility>

namespace tmbpy {

SelectedInverse::SelectedInverse(const SparseCholesky& factor)
    : pattern_(factor.pattern()), factor_(factor.values()), dense_(factor.dense_inverse()), inverse_(factor_.size()) {
  factor.invert_on_pattern(inverse_);
}

double SelectedInverse::quadratic_form(std::span<const int> variables, std::span<const double> values) {
  Vector along = Vector::Zero(dense_.z.cols());
  for (std::size_t i = 0; i < variables.size(); i++) along += values[i] * dense_.z.row(variables[i]);
  return sparse_quadratic_form(variables, values) + along.cwiseAbs2().dot(dense_.weights);
}

double SelectedInverse::sparse_quadratic_form(std::span<const int> variables, std::span<const double> values) {
  constexpr std::size_t most_looked_up = 32;
  if (variables.size() > most_looked_up) return quadratic_form_by_solve(variables, values);
  double total = 0;
  for (std::size_t i = 0; i < variables.size(); i++)
    for (std::size_t j = 0; j <= i; j++) {
      const int position = pattern_.find(pattern_.permuted[variables[i]], pattern_.permuted[variables[j]]);
      if (position < 0) return quadratic_form_by_solve(variables, values);
      total += (i == j ? 1 : 2) * values[i] * values[j] * inverse_[position];
    }
  return total;
}

// L^-1 x is nonzero only on the paths up the elimination tree from x's own nonzeros.
double SelectedInverse::quadratic_form_by_solve(std::span<const int> variables, std::span<const double> values) {
  solution_.resize(pattern_.size());
  reached_.resize(pattern_.size());
  std::vector<int> columns;
  for (std::size_t i = 0; i < variables.size(); i++) {
    int j = pattern_.permuted[variables[i]];
    solution_[j] = values[i];
    for (; j >= 0 && !std::exchange(reached_[j], 1); j = pattern_.parent[j]) columns.push_back(j);
  }
  std::ranges::sort(columns);
  double total = 0;
  for (const int j : columns) {
    const double x = std::exchange(solution_[j], 0);
    reached_[j] = 0;
    const int diagonal = pattern_.column_start[j];
    total += x * x / factor_[diagonal];
    for (int p = diagonal + 1; p < pattern_.column_start[j + 1]; p++) solution_[pattern_.rows[p]] -= x * factor_[p];
  }
  return total;
}

}  // namespace tmbpy
