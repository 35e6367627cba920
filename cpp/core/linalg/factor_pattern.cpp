#include "core/linalg/factor_pattern.hpp"

#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>
#include <algorithm>
#include <numeric>

#include "core/error.hpp"

namespace tmbpy {
namespace {

using Sparse = Eigen::SparseMatrix<double>;

constexpr std::size_t most_nonzeros = 400'000'000;

// With the whole diagonal, under a permutation.
Sparse upper_triangle(const std::vector<MatrixEntry>& entries, const std::vector<int>& permuted) {
  const int size = static_cast<int>(permuted.size());
  std::vector<Eigen::Triplet<double>> triplets;
  for (int i = 0; i < size; i++) triplets.emplace_back(i, i, 1);
  for (const auto [row, column] : entries)
    triplets.emplace_back(std::min(permuted[row], permuted[column]), std::max(permuted[row], permuted[column]), 1);
  Sparse upper(size, size);
  upper.setFromTriplets(triplets.begin(), triplets.end());
  return upper;
}

// A row's nonzeros are the paths up the elimination tree from the matrix's own. The tree grows on the way.
template <class Visit>
void for_nonzeros_by_row(const Sparse& upper, std::vector<int>& parent, Visit visit) {
  std::vector<int> seen(parent.size(), -1);
  for (int row = 0; row < upper.cols(); row++) {
    seen[row] = row;
    for (Sparse::InnerIterator entry(upper, row); entry; ++entry)
      for (int column = entry.index(); seen[column] != row; column = parent[column]) {
        if (parent[column] < 0) parent[column] = row;
        seen[column] = row;
        visit(row, column);
      }
  }
}

}  // namespace

FactorPattern::FactorPattern(int size, const std::vector<MatrixEntry>& entries)
    : permuted(size), parent(size, -1), column_start(size + 1, 1), row_start(size + 1) {
  std::iota(permuted.begin(), permuted.end(), 0);
  Eigen::PermutationMatrix<Eigen::Dynamic> ordering;
  Eigen::AMDOrdering<int>()(upper_triangle(entries, permuted), ordering);
  original.assign(ordering.indices().begin(), ordering.indices().end());
  for (int i = 0; i < size; i++) permuted[original[i]] = i;

  const Sparse upper = upper_triangle(entries, permuted);
  std::size_t count = size;
  column_start[0] = 0;
  for_nonzeros_by_row(upper, parent, [&](int row, int column) {
    multiplications += column_start[column + 1]++;
    row_start[row + 1]++;
    if (++count > most_nonzeros)
      throw Error(Error::Kind::too_large, "the Cholesky factor for the " + std::to_string(size) +
                                              " random effects has more than " + std::to_string(most_nonzeros) +
                                              " nonzeros");
  });
  std::partial_sum(column_start.begin(), column_start.end(), column_start.begin());
  std::partial_sum(row_start.begin(), row_start.end(), row_start.begin());

  rows.resize(count);
  by_row.reserve(count - size);
  std::vector<int> next(column_start);
  for (int i = 0; i < size; i++) rows[next[i]++] = i;
  for_nonzeros_by_row(upper, parent, [&](int row, int column) {
    by_row.push_back({column, next[column]});
    rows[next[column]++] = row;
  });
  for (const auto [row, column] : entries) entry_positions.push_back(find(permuted[row], permuted[column]));
}

int FactorPattern::find(int row, int column) const {
  if (row < column) std::swap(row, column);
  const auto end = rows.begin() + column_start[column + 1];
  const auto found = std::lower_bound(rows.begin() + column_start[column], end, row);
  return found != end && *found == row ? static_cast<int>(found - rows.begin()) : -1;
}

}  // namespace tmbpy
