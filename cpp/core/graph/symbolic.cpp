#include "core/graph/symbolic.hpp"

#include <cmath>

#include "math/pullback.hpp"
#include "math/scalar.hpp"

namespace tmbpy {
namespace {

// Moving an extreme factor past a product could make it overflow.
bool movable(double factor) { return std::abs(factor) > 1e-6 && std::abs(factor) < 1e6; }

}  // namespace

Symbol::Symbol(Graph& graph, NodeId id) : graph_(&graph), factor_(1), node_(id) {
  if (graph.is_constant(id)) {
    *this = number(graph.value(id));
    return;
  }
  for (;;) {
    const auto [op, a, b] = graph[node_];
    const double outer = op == Op::neg ? -1 : op == Op::mul && graph.is_constant(b) ? graph.value(b) : 0;
    if (!movable(factor_ * outer)) return;
    factor_ *= outer;
    node_ = a;
  }
}

NodeId Symbol::node() const {
  if (node_ == no_node) return graph_->constant(factor_);
  return factor_ == 1 ? node_ : graph_->apply(Op::mulz, node_, graph_->constant(factor_));
}

Symbol Symbol::operator+(const Symbol& other) const {
  if (is_zero()) return other;
  if (other.is_zero()) return *this;
  if (node_ == other.node_) {
    const double factor = factor_ + other.factor_;
    if (node_ == no_node || factor == 0) return number(factor);
    if (movable(factor)) return {graph_, factor, node_};
  }
  if (node_ == no_node) return other + *this;
  const double ratio = other.factor_ / factor_;
  if (!movable(ratio)) return apply(Op::add, other);
  return number(factor_) * Symbol(*graph_, graph_->apply(Op::add, node_, Symbol(graph_, ratio, other.node_).node()));
}

Symbol Symbol::operator*(const Symbol& other) const {
  if (is_zero() || other.is_zero()) return number(0);
  const double factor = factor_ * other.factor_;
  if (node_ == no_node && other.node_ == no_node) return number(factor);
  if (!movable(factor)) return {graph_, 1, graph_->apply(Op::mulz, node(), other.node())};
  if (node_ == no_node || other.node_ == no_node) return {graph_, factor, std::max(node_, other.node_)};
  // A square has no zero to absorb, and a fixed order lets equal products meet.
  const Op op = node_ == other.node_ ? Op::mul : Op::mulz;
  return {graph_, factor, graph_->apply(op, std::min(node_, other.node_), std::max(node_, other.node_))};
}

std::vector<Symbol> adjoints(Graph& graph, const std::vector<Seed>& seeds) {
  const Symbol zero(graph, graph.constant(0));
  std::vector<Symbol> adjoint(graph.size(), zero);
  for (const auto& [result, weight] : seeds) adjoint[result] = adjoint[result] + weight;
  for (auto id = static_cast<NodeId>(adjoint.size()); id-- > 0;) {
    const auto [op, a, b] = graph[id];
    if (is_leaf(op) || adjoint[id].is_zero()) continue;
    const auto [to_a, to_b] = pullback(op, adjoint[id], Symbol(graph, a), Symbol(graph, b), Symbol(graph, id));
    if (!graph.is_constant(a)) adjoint[a] = adjoint[a] + to_a;
    if (!graph.is_constant(b)) adjoint[b] = adjoint[b] + to_b;
  }
  return adjoint;
}

}  // namespace tmbpy
