// Differentiates a kernel by adding the derivative's nodes to it.
#pragma once

#include <vector>

#include "core/graph/graph.hpp"

namespace tmbpy {

// A constant factor times a node. Signs and factors are carried outside the graph, where they cancel or
// merge, and so cost the kernel at most one multiplication in the end.
class Symbol {
 public:
  Symbol(Graph& graph, NodeId id);

  Symbol number(double value) const { return {graph_, value, no_node}; }
  Symbol apply(Op op, const Symbol& other) const { return {*graph_, graph_->apply(op, node(), other.node())}; }
  Symbol apply(Op op) const { return apply(op, *this); }
  Symbol operator-() const { return {graph_, -factor_, node_}; }
  Symbol operator+(const Symbol& other) const;
  Symbol operator*(const Symbol& other) const;

  bool is_zero() const { return factor_ == 0; }
  NodeId node() const;

 private:
  Symbol(Graph* graph, double factor, NodeId id) : graph_(graph), factor_(factor), node_(id) {}

  Graph* graph_;
  double factor_;
  NodeId node_;  // none for a plain number
};

struct Seed {
  NodeId result;
  Symbol weight;
};

// The derivative of the weighted sum of the results with respect to each node that the graph had before.
std::vector<Symbol> adjoints(Graph& graph, const std::vector<Seed>& seeds);

}  // namespace tmbpy
