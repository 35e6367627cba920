// The ordering and the sparsity pattern of a Cholesky factor, found once for each matrix pattern.
#pragma once

#include <vector>

namespace tmbpy {

struct MatrixEntry {
  int row, column;
};

// Rows and columns are in the permuted order. Each column starts with its diagonal.
struct FactorPattern {
  // `entries` name each nonzero of a symmetric matrix once, in either triangle.
  FactorPattern(int size, const std::vector<MatrixEntry>& entries);

  int size() const { return static_cast<int>(original.size()); }
  // Where the factor keeps an entry, or -1.
  int find(int row, int column) const;
  // Whether the rows from this position to the end of its column are consecutive, so that loops need no index.
  bool dense_from(int position, int column) const {
    const int last = column_start[column + 1] - 1;
    return rows[last] - rows[position] == last - position;
  }

  std::vector<int> original, permuted;  // inverse permutations
  std::vector<int> parent;              // in the elimination tree; -1 at a root
  std::vector<int> column_start, rows;
  std::vector<int> entry_positions;

  // The same nonzeros by row, without the diagonal.
  struct RowEntry {
    int column, position;
  };
  std::vector<int> row_start;
  std::vector<RowEntry> by_row;

  double multiplications = 0;  // of one factorisation
};

}  // namespace tmbpy
