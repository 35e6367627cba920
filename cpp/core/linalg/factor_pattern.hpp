// The ordering and the sparsity pattern of a Cholesky factor, found once for each matrix pattern.
#pragma once

#include <cstddef>
#include <vector>

#include "core/linalg/adjacency.hpp"

namespace tmbpy {

// Consecutive columns with the same rows below them. They are eliminated together, in a dense square matrix over
// all their rows, and what is left of it is added to the parent's (Duff and Reid 1983).
struct Front {
  int below() const { return size - width; }
  // Between columns. A power of two would map them to the same lines of the cache.
  std::ptrdiff_t step() const { return size % 64 == 0 ? size + 8 : size; }

  int first, width, size;
  int parent = -1;
  // A front's matrix is set up when its first child is done, or at its own turn if it has none.
  bool is_first_child = false, is_leaf = true;
  std::size_t matrix = 0;     // where it lies in the workspace
  std::size_t in_parent = 0;  // where its part of `rows_in_parent` begins
};

// Rows and columns are in the permuted order. Each column starts with its diagonal.
// The pattern includes some zeros, where they let columns share a front.
struct FactorPattern {
  // `entries` name each nonzero of a symmetric matrix once, in either triangle.
  // Throws, before allocating it, if the factor cannot fit in memory.
  FactorPattern(int size, const std::vector<MatrixEntry>& entries);

  int size() const { return static_cast<int>(original.size()); }
  int below(int column) const { return column_start[column + 1] - column_start[column] - 1; }
  // Where the factor keeps an entry, or -1.
  int find(int row, int column) const;

  std::vector<int> original, permuted;  // inverse permutations
  std::vector<int> parent;              // in the elimination tree; -1 at a root
  std::vector<int> column_start, rows;
  std::vector<int> entry_positions;

  // The first columns are thin, and are eliminated one by one. Each pair of a column's rows names an entry that it
  // updates. `targets` lists their positions, unless they lie in columns without gaps, where the row gives them.
  int thin = 0;
  std::vector<char> lists_targets;
  std::vector<int> targets;

  // The other columns. Children come before their parents.
  std::vector<Front> fronts;
  std::vector<int> rows_in_parent;
  std::size_t workspace = 0;  // in doubles

  // Of one factorisation: its arithmetic, and the number of multiplications in thin columns that would take as long.
  double multiplications = 0, cost = 0;
};

}  // namespace tmbpy
