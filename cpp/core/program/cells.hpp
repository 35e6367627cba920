// Decides which values of a graph are stored, and so divides it into cells. A cell is the private expression
// of a stored value, or one summand of a long sum.
#pragma once

#include <vector>

#include "core/graph/graph.hpp"

namespace tmbpy {

struct Cell {
  enum class Kind : std::uint8_t { value, summand, output };

  int target;  // the stored node, or for an output its position
  NodeId top;
  Kind kind;
  bool negated;
};

struct Cells {
  std::vector<Cell> list;  // a target's cells come before those that read it
  std::vector<char> stored, varies;
};

// A node varies if it depends on an input that does. What does not vary is kept out of the cells that do.
Cells find_cells(const Graph& graph, const std::vector<NodeId>& outputs, const std::vector<char>& input_varies);

}  // namespace tmbpy
