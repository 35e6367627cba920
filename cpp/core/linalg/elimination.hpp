// What an order of elimination leads to: the tree, and the number of nonzeros in each column of the factor.
#pragma once

#include <optional>

#include "core/linalg/adjacency.hpp"

namespace tmbpy {

inline double column_multiplications(double below) { return below * (below + 1) / 2; }

// Columns are numbered in the order of elimination.
struct Elimination {
  explicit Elimination(std::vector<int> order);

  int size() const { return static_cast<int>(original.size()); }
  double nonzeros() const;
  double multiplications() const;

  // Visits the factor's nonzeros below the diagonal, row by row, for as long as `visit(row, column)` returns true.
  // They lie on the paths up the tree from the matrix's own, and the tree grows on the way. Consecutive columns
  // that `last_of` maps to the last among them share their rows, and are visited as that one.
  template <class LastOf, class Visit>
  bool walk_rows(const Adjacency& graph, LastOf last_of, Visit visit) {
    std::vector<int> seen(size(), -1);
    for (int row = 0; row < size(); row++)
      for (const int vertex : graph[original[row]])
        for (int column = last_of(permuted[vertex]); column < row && seen[column] != row;
             column = last_of(parent[column])) {
          if (parent[column] < 0) parent[column] = row;
          seen[column] = row;
          if (!visit(row, column)) return false;
        }
    return true;
  }

  std::vector<int> original, permuted;  // inverse permutations
  std::vector<int> parent;              // -1 at a root
  std::vector<int> below;               // nonzeros under the diagonal
};

// In time nearly linear in the matrix's nonzeros. The order may change to one with the same factor.
Elimination eliminate(const Adjacency& graph, const std::vector<int>& order);

// Quicker where the factor has few nonzeros beyond the matrix's. Gives up at more than `most_fill` of those.
std::optional<Elimination> eliminate_with_little_fill(const Adjacency& graph, std::vector<int> order, double most_fill);

// Lays a forest's nodes in a row, each taking its width and following its subtree, and returns where each begins.
// Parents have higher numbers than their children. The widest subtree comes first among its siblings.
std::vector<int> postorder(const std::vector<int>& parent, const std::vector<int>& widths);

}  // namespace tmbpy
