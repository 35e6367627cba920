// Groups the cells of a graph by shape, and finds the level at which each can run.
#pragma once

#include <vector>

#include "core/program/cells.hpp"

namespace tmbpy {

// A cell's expression up to its leaves, operands first. A leaf has its column in `a`, and whether it varies in `b`.
struct CellShape {
  std::vector<Node> nodes;
  Cell::Kind kind;
  bool first_output, varies;

  bool operator==(const CellShape&) const = default;
};

// The cells of one shape.
struct Family {
  CellShape shape;
  int width;
  std::vector<NodeId> leaves;  // `width` for each cell
  std::vector<int> targets, levels;
};

// For each of the graph's calls. The level is 0 if nothing needs it.
struct CallFacts {
  int level = 0;
  bool varies = false;
};

std::vector<Family> find_families(const Graph& graph, const Cells& cells, std::vector<CallFacts>& calls);

}  // namespace tmbpy
