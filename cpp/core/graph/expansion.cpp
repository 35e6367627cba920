#include "core/graph/expansion.hpp"

#include <algorithm>

namespace tmbpy {
namespace {

// Which nodes depend on a varying input. It keeps up with a graph that grows.
class Variation {
 public:
  Variation(const Graph& graph, const std::vector<char>& input_varies)
      : graph_(graph), input_varies_(input_varies), over_operands_(graph) {}

  bool of(NodeId wanted) {
    for (auto id = static_cast<NodeId>(varies_.size()); id <= wanted; id++) {
      const auto [op, a, b] = graph_[id];
      varies_.push_back(op == Op::input      ? input_varies_[a]
                        : op == Op::constant ? 0
                        : op == Op::result ? static_cast<char>(over_operands_(a, [&](NodeId k) { return varies_[k]; }))
                                           : static_cast<char>(varies_[a] | varies_[b]));
    }
    return varies_[wanted];
  }

 private:
  const Graph& graph_;
  const std::vector<char>& input_varies_;
  OperandMaximum over_operands_;
  std::vector<char> varies_;
};

class Expander {
 public:
  Expander(const Graph& old, const std::vector<char>& input_varies,
           const std::function<bool(const BlockOperator&)>& chosen)
      : old_(old), chosen_(chosen), copies_(old.size(), no_node), variation_(graph_, input_varies) {}

  Expansion expand(std::vector<NodeId> roots, const std::vector<int>& uses) {
    for (int i = 0; i < old_.input_count(); i++) graph_.input();
    for (NodeId id = 0; id < old_.size(); id++) {
      if (uses[id] == 0 || copies_[id] != no_node) continue;
      const auto [op, a, b] = old_[id];
      if (op == Op::result) {
        copy_call(old_.calls()[a]);
      } else {
        copies_[id] = op == Op::input      ? a
                      : op == Op::constant ? graph_.constant(old_.value(id))
                                           : graph_.apply(op, copies_[a], copies_[b]);
      }
    }
    for (NodeId& root : roots) root = copies_[root];
    return {std::move(graph_), std::move(roots)};
  }

 private:
  std::span<const NodeId> copies(int bundle) const {
    const auto [first, size] = old_.nodes_of(bundle);
    return std::span(copies_).subspan(first, size);
  }

  void copy_call(const GraphCall& call) {
    const auto varies = [&](int bundle) {
      return std::ranges::any_of(copies(bundle), [&](NodeId id) { return variation_.of(id); });
    };
    BlockOperator::Symbols results;
    if (chosen_(*call.block) && std::ranges::any_of(call.operands, varies)) {
      std::array<BlockOperator::Symbols, 2> operands;
      for (int k = 0; k < 2; k++)
        for (const NodeId id : copies(call.operands[k])) operands[k].emplace_back(graph_, id);
      results = call.block->expand(graph_, std::move(operands));
    }
    for (std::size_t i = 0; i < results.size(); i++) copies_[call.results + i] = results[i].node(graph_);
    if (!results.empty()) return;
    const int first = graph_.bundle(copies(call.operands[0])), second = graph_.bundle(copies(call.operands[1]));
    const NodeId kept = graph_.call(call.block, {first, second});
    for (int i = 0; i < call.block->result_size; i++) copies_[call.results + i] = kept + i;
  }

  const Graph& old_;
  const std::function<bool(const BlockOperator&)>& chosen_;
  std::vector<NodeId> copies_;
  Graph graph_;
  Variation variation_;
};

}  // namespace

std::optional<Expansion> expand_calls(const Graph& graph, const std::vector<NodeId>& roots,
                                      const std::vector<char>& input_varies,
                                      const std::function<bool(const BlockOperator&)>& chosen) {
  if (graph.calls().empty()) return {};
  const std::vector<int> uses = graph.count_uses(roots);
  Variation variation(graph, input_varies);
  const auto expands = [&](const GraphCall& call) {
    const auto results = std::span(uses).subspan(call.results, call.block->result_size);
    return chosen(*call.block) && std::ranges::any_of(results, std::identity()) && variation.of(call.results);
  };
  if (std::ranges::none_of(graph.calls(), expands)) return {};
  return Expander(graph, input_varies, chosen).expand(roots, uses);
}

}  // namespace tmbpy
