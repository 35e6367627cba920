#include "core/record/tape_writer.hpp"

#include <algorithm>

#include "core/blocks/blocks.hpp"
#include "core/record/fingerprint.hpp"

namespace tmbpy {
namespace {

std::string content(const abi::Block& block) {
  std::string bytes;
  const auto add = [&](const auto* first, std::size_t count = 1) {
    if (first) bytes.append(reinterpret_cast<const char*>(first), count * sizeof *first);
  };
  add(std::array{static_cast<int>(block.kind), block.rows, block.inner, block.cols}.data(), 4);
  add(block.data, static_cast<std::size_t>(block.rows) * block.inner);
  add(block.entries, 2 * static_cast<std::size_t>(block.inner));
  add(&block.function);
  add(&block.values);
  return bytes;
}

}  // namespace

int TapeWriter::block(const abi::Block* block, const abi::BlockValues* values) {
  const auto [entry, is_new] = blocks_by_content_.try_emplace(content(*block), blocks_.size());
  if (is_new) blocks_.push_back(make_block(*block));
  evaluate_block(*blocks_[entry->second], *values);
  return entry->second;
}

bool TapeWriter::objective(NodeId node, NodeId log_prior) {
  tape.objective = node;
  tape.log_prior = log_prior;
  return true;
}

// A name that is reported again, as in a loop, collects its values in one vector.
bool TapeWriter::derived(const char* name, const std::int64_t* shape, int rank, const NodeId* nodes) {
  const Shape extents(shape, shape + rank);
  const auto earlier = std::ranges::find(derived_, name, &Quantity::name);
  const bool repeated = earlier != derived_.end();
  Quantity& quantity = repeated ? *earlier : derived_.emplace_back(Quantity{name, extents, {}});
  quantity.nodes.insert(quantity.nodes.end(), nodes, nodes + element_count(extents));
  if (repeated) quantity.shape = {std::ssize(quantity.nodes)};
  return true;
}

bool TapeWriter::guard(const abi::Guard* guard) {
  Graph& graph = tape.graph;
  const NodeId holds = graph.apply(guard->comparison, guard->left, guard->right);
  tape.guards.push_back(
      {guard->held ? graph.apply(Op::sub, graph.constant(1), holds) : holds, guard->freezes_value, guard->left});
  return true;
}

void TapeWriter::finish(const std::vector<NodeId>& log_priors, const std::vector<NodeId>& log_jacobians) {
  Graph& graph = tape.graph;
  for (const NodeId term : log_priors) tape.log_prior = graph.apply(Op::add, tape.log_prior, term);
  tape.objective = graph.apply(Op::sub, tape.objective, tape.log_prior);
  for (const NodeId term : log_jacobians) tape.objective = graph.apply(Op::sub, tape.objective, term);

  // A guard that folded to a constant differed from the template by rounding alone.
  tape.broken_guards = graph.constant(0);
  for (const Tape::Guard& guard : tape.guards)
    if (!graph.is_constant(guard.broken)) tape.broken_guards = graph.apply(Op::add, tape.broken_guards, guard.broken);

  // An ADREPORT with a parameter's name is that parameter, unless the template has assigned to it.
  for (Quantity& quantity : derived_) {
    const auto parameter = std::ranges::find(tape.quantities, quantity.name, &Quantity::name);
    if (parameter != tape.quantities.end()) {
      if (parameter->nodes == quantity.nodes) continue;
      quantity.name = "ADREPORT(" + quantity.name + ")";
    }
    tape.quantities.push_back(std::move(quantity));
  }
  if (!tape.guards.empty()) take_fingerprint();
}

void TapeWriter::take_fingerprint() {
  std::unordered_map<const BlockOperator*, std::uint64_t> blocks;
  for (const auto& [bytes, block] : blocks_by_content_) blocks[blocks_[block].get()] = std::hash<std::string>()(bytes);
  std::vector<NodeId> roots = tape.quantity_nodes();
  roots.insert(roots.end(), {tape.objective, tape.log_prior});
  tape.fingerprint = fingerprint(tape.graph, roots, blocks);
}

}  // namespace tmbpy
