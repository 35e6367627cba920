// Evaluates a graph node by node, for work that is done once and would not repay the cost of cutting it.
#pragma once

#include <span>
#include <vector>

#include "core/graph/graph.hpp"

namespace tmbpy {

struct SparseEntry {
  int index;
  double value;
};

class Interpreter {
 public:
  // Computes the roots and what they need.
  Interpreter(const Graph& graph, const std::vector<NodeId>& roots, std::span<const double> inputs);

  double value(NodeId id) const { return values_[id]; }
  // By input. The cost is that of the nodes which this root needs, not that of the graph.
  std::vector<SparseEntry> gradient(NodeId root);
  // The derivative of every node that the roots need in one input, at the cost of them all.
  std::vector<double> tangents(int input) const;
  // The nodes that gradients have visited so far.
  std::size_t work() const { return work_; }

 private:
  template <class Value, class ByNode>
  std::array<Value*, 2> operands(const GraphCall& call, ByNode& by_node) const;
  void pull_back(NodeId id, std::vector<SparseEntry>& entries);

  const Graph& graph_;
  std::vector<double> values_, adjoints_;
  std::vector<int> waiting_;
  std::vector<bool> needed_;
  std::size_t work_ = 0;
};

}  // namespace tmbpy
