#include "core/linalg/selected_inverse.hpp"

#include <algorithm>
#include <utility>

namespace tmbpy {

SelectedInverse::SelectedInverse(const SparseCholesky& factor)
    : pattern_(factor.pattern()), factor_(factor.values()), inverse_(factor_.size()) {
  for (int j = pattern_.size(); j-- > 0;) {
    const int diagonal = pattern_.column_start[j], end = pattern_.column_start[j + 1];
    multiply_trailing_block(diagonal + 1, end);
    double total = 1 / factor_[diagonal];
    for (int p = diagonal + 1; p < end; p++) total -= factor_[p] * inverse_[p];
    inverse_[diagonal] = total;
  }
}

// For a column's rows S below the diagonal, at these positions: Z(S, j) = -Z(S, S) L(S, j).
// All of Z(S, S) is on the pattern, and already known.
void SelectedInverse::multiply_trailing_block(int begin, int end) {
  const int* rows = pattern_.rows.data();
  const double* l = factor_.data();
  double* z = inverse_.data();
  for (int a = begin; a < end; a++) {
    const int k = rows[a], diagonal = pattern_.column_start[k], count = end - a - 1;
    double total = z[diagonal] * l[a];
    if (count > 8 && pattern_.column_start[k + 1] - diagonal - 1 == count) {  // the same rows
      const auto column = Vector::Map(z + diagonal + 1, count);
      total += column.dot(Vector::Map(l + a + 1, count));
      Vector::Map(z + a + 1, count) -= l[a] * column;
    } else {
      const bool dense = pattern_.dense_from(diagonal, k);
      for (int b = a + 1, p = diagonal; b < end; b++) {
        if (dense) p = diagonal + rows[b] - k;
        while (rows[p] != rows[b]) p++;
        total += z[p] * l[b];
        z[b] -= z[p] * l[a];
      }
    }
    z[a] -= total;
  }
}

double SelectedInverse::quadratic_form(std::span<const int> variables, std::span<const double> values) {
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
