// Replaces calls by the scalar operations that they stand for.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/graph/block_operator.hpp"

namespace tmbpy {

struct Expansion {
  Graph graph;  // with the same inputs
  std::vector<NodeId> roots;
};

// Expands the calls that depend on a varying input and are `chosen`. Empty if the roots need none.
std::optional<Expansion> expand_calls(const Graph& graph, const std::vector<NodeId>& roots,
                                      const std::vector<char>& input_varies,
                                      const std::function<bool(const BlockOperator&)>& chosen);

}  // namespace tmbpy
