#include "core/graph/interpreter.hpp"

#include <algorithm>
#include <utility>

#include "core/graph/block_operator.hpp"

namespace tmbpy {
namespace {

// The roots are often a few parameters, at the head of a long tape.
NodeId end_of(const Graph& graph, const std::vector<NodeId>& roots) {
  NodeId end = roots.empty() ? 0 : std::ranges::max(roots) + 1;
  while (end < graph.size() && graph[end].op == Op::result) end++;
  return end;
}

}  // namespace

Interpreter::Interpreter(const Graph& graph, const std::vector<NodeId>& roots, std::span<const double> inputs)
    : graph_(graph),
      values_(end_of(graph, roots)),
      adjoints_(values_.size()),
      waiting_(graph.count_uses(roots, static_cast<NodeId>(values_.size()))),
      needed_(waiting_.begin(), waiting_.end()) {
  int latest_call = -1;
  for (NodeId id = 0; id < std::ssize(values_); id++) {
    if (std::exchange(waiting_[id], 0) == 0) continue;
    const auto [op, a, b] = graph[id];
    if (op == Op::result) {
      const GraphCall& call = graph.calls()[a];
      if (std::exchange(latest_call, a) != a)
        call.block->value(operands<const double>(call, values_), &values_[id - b]);
      continue;
    }
    values_[id] = op == Op::input      ? inputs[a]
                  : op == Op::constant ? graph.value(id)
                                       : evaluate(op, values_[a], values_[b]);
  }
}

template <class Value, class ByNode>
std::array<Value*, 2> Interpreter::operands(const GraphCall& call, ByNode& by_node) const {
  return {&by_node[graph_.nodes_of(call.operands[0]).first], &by_node[graph_.nodes_of(call.operands[1]).first]};
}

std::vector<SparseEntry> Interpreter::gradient(NodeId root) {
  // First count each node's users below this root; then a node is ready once all of them have been visited.
  std::vector<NodeId> stack{root};
  while (!stack.empty()) {
    const NodeId id = stack.back();
    stack.pop_back();
    for_each_operand(graph_, id, [&](NodeId operand) {
      if (waiting_[operand]++ == 0) stack.push_back(operand);
    });
  }

  std::vector<SparseEntry> entries;
  adjoints_[root] = 1;
  stack.push_back(root);
  while (!stack.empty()) {
    const NodeId id = stack.back();
    stack.pop_back();
    pull_back(id, entries);
    work_++;
    for_each_operand(graph_, id, [&](NodeId operand) {
      if (--waiting_[operand] == 0) stack.push_back(operand);
    });
  }
  return entries;
}

std::vector<double> Interpreter::tangents(int input) const {
  std::vector<double> slopes(values_.size());
  int latest_call = -1;
  for (NodeId id = 0; id < std::ssize(values_); id++) {
    if (!needed_[id]) continue;
    const auto [op, a, b] = graph_[id];
    if (op == Op::input) {
      slopes[id] = a == input;
    } else if (op == Op::result && std::exchange(latest_call, a) != a) {
      const GraphCall& call = graph_.calls()[a];
      call.block->tangent(operands<const double>(call, values_), &values_[id - b], operands<const double>(call, slopes),
                          &slopes[id - b]);
    } else if (!is_leaf(op) && (slopes[a] != 0 || slopes[b] != 0)) {
      const auto [in_a, in_b] = pullback<Absorbing<double>>(op, {1}, {values_[a]}, {values_[b]}, {values_[id]});
      slopes[id] = mulz(in_a.x, slopes[a]) + mulz(in_b.x, slopes[b]);
    }
  }
  return slopes;
}

void Interpreter::pull_back(NodeId id, std::vector<SparseEntry>& entries) {
  const auto [op, a, b] = graph_[id];
  if (op == Op::result) {
    if (b > 0) return;
    const GraphCall& call = graph_.calls()[a];
    call.block->reverse(operands<const double>(call, values_), &values_[id], &adjoints_[id],
                        operands<double>(call, adjoints_));
    std::fill_n(&adjoints_[id], call.block->result_size, 0);
    return;
  }
  const double adjoint = std::exchange(adjoints_[id], 0);
  if (op == Op::input) entries.push_back({a, adjoint});
  if (is_leaf(op)) return;
  const auto [to_a, to_b] = pullback<Absorbing<double>>(op, {adjoint}, {values_[a]}, {values_[b]}, {values_[id]});
  adjoints_[a] += to_a.x;
  adjoints_[b] += to_b.x;
}

}  // namespace tmbpy
