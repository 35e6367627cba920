// A scalar whose arithmetic adds nodes to a graph.
#pragma once

#include "core/graph/graph.hpp"
#include "math/number.hpp"

namespace tmbpy {

class Recorded : public Number<Recorded> {
 public:
  Recorded(double constant = 0) : constant_(constant) {}
  Recorded(Graph& graph, NodeId id) {
    if (graph.is_constant(id)) {
      constant_ = graph.value(id);
    } else {
      graph_ = &graph;
      id_ = id;
    }
  }

  // As on CppAD's tape, a constant zero absorbs what it multiplies.
  Recorded apply(Op op, const Recorded& other) const {
    Graph* graph = graph_ ? graph_ : other.graph_;
    if (!graph) return evaluate(op, constant_, other.constant_);
    if ((is_zero() && (op == Op::mul || op == Op::div)) || (other.is_zero() && op == Op::mul)) return 0;
    return {*graph, graph->apply(op, node(*graph), other.node(*graph))};
  }

  bool is_zero() const { return !graph_ && constant_ == 0; }
  NodeId node(Graph& graph) const { return graph_ ? id_ : graph.constant(constant_); }

 private:
  Graph* graph_ = nullptr;
  NodeId id_ = no_node;
  double constant_ = 0;
};

}  // namespace tmbpy
