#include "core/objective/dependence.hpp"

namespace tmbpy {

std::vector<char> input_flags(const Graph& graph, const std::vector<int>& listed) {
  std::vector<char> flags(graph.input_count());
  for (const int input : listed) flags[input] = 1;
  return flags;
}

std::vector<char> inputs_needed(const Graph& graph, const std::vector<NodeId>& roots) {
  const std::vector<int> uses = graph.count_uses(roots);
  std::vector<char> needed(graph.input_count());
  for (NodeId id = 0; id < graph.size(); id++)
    if (graph[id].op == Op::input) needed[graph[id].a] = uses[id] > 0;
  return needed;
}

std::vector<int> ignored_inputs(const Problem& problem) {
  const Tape& tape = *problem.first_tape();
  const std::vector<char> needed = inputs_needed(tape.graph, {tape.objective, tape.broken_guards});
  std::vector<int> ignored;
  for (int input = 0; input < std::ssize(needed); input++)
    if (!needed[input]) ignored.push_back(input);
  return ignored;
}

}  // namespace tmbpy
