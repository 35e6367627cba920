#include "core/objective/separation.hpp"

#include <algorithm>

#include "core/disjoint_sets.hpp"

#include "core/objective/dependence.hpp"

namespace tmbpy {
namespace {

constexpr int none = -1, several = -2;

// For each node, the label of the random effects that it depends on.
std::vector<int> spread_labels(const Graph& graph, const std::vector<int>& random, const std::vector<int>& labels) {
  std::vector<int> of_input(graph.input_count(), none), of_node(graph.size(), none);
  for (std::size_t i = 0; i < random.size(); i++) of_input[random[i]] = labels[i];
  for (NodeId id = 0; id < graph.size(); id++) {
    int& own = of_node[id];
    if (graph[id].op == Op::input) own = of_input[graph[id].a];
    for_each_operand(graph, id, [&](NodeId operand) {
      if (of_node[operand] != none) own = own == none || own == of_node[operand] ? of_node[operand] : several;
    });
  }
  return of_node;
}

}  // namespace

// Whatever meets below a nonlinear operation belongs together.
std::vector<int> find_blocks(const Tape& tape, const std::vector<int>& random) {
  const Graph& graph = tape.graph;
  const std::vector<int> labels = spread_labels(graph, random, std::vector<int>(random.size(), 0));
  const std::vector<int> uses = graph.count_uses({tape.objective});
  const auto varies = [&](NodeId id) { return labels[id] != none; };
  std::vector<char> inside(graph.size());
  std::vector<NodeId> input_nodes(graph.input_count());
  DisjointSets unions(graph.size());
  for (NodeId id = graph.size(); id-- > 0;) {
    if (graph[id].op == Op::input) input_nodes[graph[id].a] = id;
    if (!varies(id) || (!inside[id] && (uses[id] == 0 || is_linear(graph[id], varies)))) continue;
    for_each_operand(graph, id, [&](NodeId operand) {
      if (!varies(operand)) return;
      inside[operand] = 1;
      unions.join(operand, id);
    });
  }

  std::vector<int> numbers(graph.size(), none), blocks;
  int count = 0;
  for (const int input : random) {
    int& number = numbers[unions.find(input_nodes[input])];
    blocks.push_back(number == none ? number = count++ : number);
  }
  return blocks;
}

// A node of several blocks is linear, so its weight in the objective passes on to its operands.
std::vector<NodeId> add_block_sums(Tape& tape, const std::vector<int>& random, const std::vector<int>& blocks) {
  Graph& graph = tape.graph;
  const std::vector<int> labels = spread_labels(graph, random, blocks);
  std::vector<NodeId> weights(graph.size(), no_node);
  const auto pass = [&](NodeId to, NodeId weight) {
    if (labels[to] != none) weights[to] = weights[to] == no_node ? weight : graph.apply(Op::add, weights[to], weight);
  };
  pass(tape.objective, graph.constant(1));
  for (NodeId id = tape.objective; id >= 0; id--) {
    const NodeId weight = weights[id];
    if (weight == no_node || labels[id] != several) continue;
    const auto [op, a, b] = graph[id];
    if (op == Op::add || op == Op::sub) pass(a, weight);
    if (op == Op::add) pass(b, weight);
    if (op == Op::sub || op == Op::neg) pass(b, graph.apply(Op::neg, weight));
    if (op == Op::div) pass(a, graph.apply(Op::div, weight, b));
    if (op == Op::mul || op == Op::mulz)
      pass(labels[a] == none ? b : a, graph.apply(op, weight, labels[a] == none ? a : b));
  }

  std::vector<NodeId> sums(blocks.empty() ? 0 : std::ranges::max(blocks) + 1, graph.constant(0));
  for (NodeId id = 0; id <= tape.objective; id++) {
    if (weights[id] == no_node || labels[id] == several) continue;
    sums[labels[id]] = graph.apply(Op::add, sums[labels[id]], graph.apply(Op::mulz, id, weights[id]));
  }
  return sums;
}

}  // namespace tmbpy
