// A hash of what a graph computes, whatever else it holds and however its nodes are numbered.
#pragma once

#include "core/graph/graph.hpp"

namespace tmbpy {

// `blocks` has a hash of the content of each operator that the graph calls.
std::uint64_t fingerprint(const Graph& graph, const std::vector<NodeId>& roots,
                          const std::unordered_map<const BlockOperator*, std::uint64_t>& blocks);

}  // namespace tmbpy
