#include "core/graph/interpreter.hpp"

#include <utility>

#include "math/number.hpp"

namespace tmbpy {

Interpreter::Interpreter(const Graph& graph, const std::vector<NodeId>& roots, std::span<const double> inputs)
    : graph_(graph), values_(graph.size()), adjoints_(graph.size()), waiting_(graph.count_uses(roots)) {
  for (NodeId id = 0; id < graph.size(); id++) {
    if (std::exchange(waiting_[id], 0) == 0) continue;
    const auto [op, a, b] = graph[id];
    values_[id] = op == Op::input      ? inputs[a]
                  : op == Op::constant ? graph.value(id)
                                       : evaluate(op, values_[a], values_[b]);
  }
}

std::vector<SparseEntry> Interpreter::gradient(NodeId root) {
  // First count each node's users below this root; then a node is ready once all of them have been visited.
  std::vector<NodeId> stack{root};
  while (!stack.empty()) {
    const auto [op, a, b] = graph_[stack.back()];
    stack.pop_back();
    if (is_leaf(op)) continue;
    for (const NodeId operand : {a, b})
      if (waiting_[operand]++ == 0) stack.push_back(operand);
  }

  std::vector<SparseEntry> entries;
  adjoints_[root] = 1;
  stack.push_back(root);
  while (!stack.empty()) {
    const NodeId id = stack.back();
    stack.pop_back();
    const auto [op, a, b] = graph_[id];
    const double adjoint = std::exchange(adjoints_[id], 0);
    if (op == Op::input) entries.push_back({a, adjoint});
    if (is_leaf(op)) continue;
    const auto [to_a, to_b] = pullback<Absorbing<double>>(op, {adjoint}, {values_[a]}, {values_[b]}, {values_[id]});
    adjoints_[a] += to_a.x;
    adjoints_[b] += to_b.x;
    for (const NodeId operand : {a, b})
      if (--waiting_[operand] == 0) stack.push_back(operand);
  }
  return entries;
}

}  // namespace tmbpy
