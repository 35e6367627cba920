// Which inputs a tape's values depend on, whatever the point.
#pragma once

#include "core/record/problem.hpp"

namespace tmbpy {

// In the operands of which `varies` is true.
template <class Varies>
bool is_linear(const Node& node, Varies varies) {
  switch (node.op) {
    case Op::add:
    case Op::sub:
    case Op::neg: return true;
    case Op::mul:
    case Op::mulz: return !varies(node.a) || !varies(node.b);
    case Op::div: return !varies(node.b);
    default: return false;
  }
}

// By input: whether it is listed, and whether the roots need it.
std::vector<char> input_flags(const Graph& graph, const std::vector<int>& listed);
std::vector<char> inputs_needed(const Graph& graph, const std::vector<NodeId>& roots);

// Those that neither the objective nor a comparison reads.
std::vector<int> ignored_inputs(const Problem& problem);

}  // namespace tmbpy
