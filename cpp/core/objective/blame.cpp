#include "core/objective/blame.hpp"

#include <utility>

#include "core/graph/interpreter.hpp"
#include "core/graph/spelling.hpp"
#include "core/record/conform.hpp"

namespace tmbpy {
namespace {

std::string written(Op op, double first, double second) {
  const std::string a = describe(first), b = describe(second);
  if (op == Op::result) return "a matrix operation or a special function";
  const char* name = spelling(op);
  if (!name) return "a special function of " + a;
  return name[0] == ' ' ? a + name + b : name + ("(" + a) + (is_binary(op) ? ", " + b : "") + ")";
}

}  // namespace

void blame_operation(const Problem& problem, const Point& point) {
  const auto tape = problem.record(as_span(point));
  const Graph& graph = tape->graph;
  const Interpreter values(graph, {tape->objective}, as_span(point));
  if (std::isfinite(values.value(tape->objective)) || graph.is_constant(tape->objective)) return;

  NodeId culprit = no_node, below = tape->objective;
  bool from_data = false;
  while (below != no_node) {
    culprit = std::exchange(below, no_node);
    from_data = false;
    for_each_operand(graph, culprit, [&](NodeId operand) {
      if (below != no_node || std::isfinite(values.value(operand))) return;
      const NodeId source = graph[operand].op == Op::copy ? graph[operand].a : operand;
      if (graph.is_constant(source) || graph[source].op == Op::input) {
        from_data = true;
      } else {
        below = source;
      }
    });
  }
  const auto [op, a, b] = graph[culprit];
  const std::string operation = is_leaf(op) ? written(op, 0, 0) : written(op, values.value(a), values.value(b));
  problem.blame_node(culprit, as_span(point),
                     operation + " gives " + describe(values.value(culprit)) +
                         (from_data ? ", from an operand that depends on the data alone" : ""));
}

}  // namespace tmbpy
