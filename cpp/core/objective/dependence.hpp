// Which inputs a tape's values depend on, whatever the point.
#pragma once

#include "core/record/problem.hpp"

namespace tmbpy {

template <class Visit>
void for_each_operand(const Graph& graph, NodeId id, Visit visit) {
  const auto [op, a, b] = graph[id];
  if (!is_leaf(op)) visit(a);
  if (is_binary(op)) visit(b);
}

// By input.
std::vector<char> inputs_needed(const Graph& graph, const std::vector<NodeId>& roots);

// Those that neither the objective nor a comparison reads.
std::vector<int> ignored_inputs(const Problem& problem);

}  // namespace tmbpy
