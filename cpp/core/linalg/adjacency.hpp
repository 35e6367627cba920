// The graph of a symmetric matrix: a vertex for each variable, and an edge for each nonzero off the diagonal.
#pragma once

#include <numeric>
#include <span>
#include <vector>

namespace tmbpy {

struct MatrixEntry {
  int row, column;
};

struct Adjacency {
  Adjacency() = default;
  Adjacency(int size, const std::vector<MatrixEntry>& entries) : start(size + 1) {
    for (const auto [row, column] : entries)
      if (row != column) start[row]++, start[column]++;
    std::partial_sum(start.begin(), start.end(), start.begin());
    neighbours.resize(start.back());
    for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
      const auto [row, column] = *entry;
      if (row == column) continue;
      neighbours[--start[row]] = column;
      neighbours[--start[column]] = row;
    }
  }

  int size() const { return static_cast<int>(start.size()) - 1; }
  int degree(int vertex) const { return start[vertex + 1] - start[vertex]; }
  std::span<const int> operator[](int vertex) const {
    return {neighbours.data() + start[vertex], neighbours.data() + start[vertex + 1]};
  }

  std::vector<int> start{0}, neighbours;
};

}  // namespace tmbpy
