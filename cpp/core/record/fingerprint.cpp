#include "core/record/fingerprint.hpp"

namespace tmbpy {
namespace {

// SplitMix64's finaliser, in which each bit reaches every other.
std::uint64_t mix(std::uint64_t state, std::uint64_t word) {
  std::uint64_t x = (state + 1) * 0x9E3779B97F4A7C15 ^ word;
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
  x = (x ^ x >> 27) * 0x94D049BB133111EB;
  return x ^ x >> 31;
}

}  // namespace

std::uint64_t fingerprint(const Graph& graph, const std::vector<NodeId>& roots,
                          const std::unordered_map<const BlockOperator*, std::uint64_t>& blocks) {
  std::vector<std::uint64_t> hashes(graph.size());
  std::unordered_map<int, std::uint64_t> of_bundle;  // many calls may read one large matrix
  const auto of_call = [&](const GraphCall& call) {
    std::uint64_t hash = blocks.at(call.block.get());
    for (const int bundle : call.operands) {
      const auto [known, is_new] = of_bundle.try_emplace(bundle);
      for (auto [id, count] = graph.nodes_of(bundle); is_new && count-- > 0;)
        known->second = mix(known->second, hashes[id++]);
      hash = mix(hash, known->second);
    }
    return hash;
  };
  for (NodeId id = 0; id < graph.size(); id++) {
    const auto [op, a, b] = graph[id];
    const auto kind = static_cast<std::uint64_t>(op);
    if (op == Op::result) {
      hashes[id] = mix(kind, b == 0 ? of_call(graph.calls()[a]) : hashes[id - 1]);
    } else {
      hashes[id] = is_leaf(op) ? mix(mix(kind, a), b) : mix(mix(kind, hashes[a]), hashes[b]);
    }
  }
  std::uint64_t hash = 0;
  for (const NodeId root : roots) hash = mix(hash, hashes[root]);
  return hash;
}

}  // namespace tmbpy
