// An expression graph that simplifies as it grows. It holds whole tapes, and the small kernels cut from them.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "abi/operators.hpp"

namespace tmbpy {

using NodeId = std::int32_t;
inline constexpr NodeId no_node = -1;

// Operands precede their users, and an operator of one operand has b == a.
// An input keeps its position in `a`, a result its call in `a` and its position in `b`, and a constant its bits in
// both.
struct Node {
  Op op;
  NodeId a, b;

  static Node constant(double value) {
    const auto bits = std::bit_cast<Halves>(value);
    return {Op::constant, bits.a, bits.b};
  }
  double value() const { return std::bit_cast<double>(Halves{a, b}); }

  bool operator==(const Node&) const = default;
  std::uint64_t hash() const {
    const auto bits = std::bit_cast<std::uint64_t>(Halves{a, b}) + static_cast<std::uint64_t>(op);
    return (bits ^ bits >> 29) * 0x9E3779B97F4A7C15;
  }

  struct Halves {
    NodeId a, b;
  };
};

class BlockOperator;

struct NodeRange {
  NodeId first;
  int size;
};

inline constexpr int no_bundle = -1;

// Its operands are bundles: runs of consecutive copy nodes. Its results are consecutive too.
struct GraphCall {
  std::shared_ptr<const BlockOperator> block;
  std::array<int, 2> operands;
  NodeId results;
};

class Graph {
 public:
  NodeId input();
  NodeId constant(double value);
  // Equal expressions get the same node. A rewrite changes no result beyond rounding, except that it may
  // turn an overflow or a NaN into the mathematically right value.
  NodeId apply(Op op, NodeId a, NodeId b);
  NodeId apply(Op op, NodeId a) { return apply(op, a, a); }

  // Equal bundles get the same number, and equal calls the same results.
  int bundle(std::span<const NodeId> elements);
  NodeId call(const std::shared_ptr<const BlockOperator>& block, std::array<int, 2> operands);
  const std::vector<GraphCall>& calls() const { return calls_; }
  NodeRange nodes_of(int bundle) const { return bundle == no_bundle ? NodeRange{} : bundles_[bundle]; }

  // Copies in an expression that has one input, with `argument` as that input. Returns the copy of its last node.
  NodeId substitute(const std::vector<Node>& formula, NodeId argument);
  // For a value that is cheaper to load than to compute again.
  void turn_into_input(NodeId id) { nodes_[id] = {Op::input, inputs_++, 0}; }

  const Node& operator[](NodeId id) const { return nodes_[id]; }
  NodeId size() const { return static_cast<NodeId>(nodes_.size()); }
  int input_count() const { return inputs_; }

  bool is_constant(NodeId id) const { return nodes_[id].op == Op::constant; }
  bool is(NodeId id, double number) const { return is_constant(id) && value(id) == number; }
  double value(NodeId id) const { return nodes_[id].value(); }

  // How often each node is used by the roots and by what they need; zero marks a dead node.
  std::vector<int> count_uses(const std::vector<NodeId>& roots) const { return count_uses(roots, size()); }
  std::vector<int> count_uses(const std::vector<NodeId>& roots, NodeId end) const;  // for roots below `end`

 private:
  NodeId simplify(Op op, NodeId a, NodeId b);
  NodeId log_of_logistic(NodeId p, bool complement);
  NodeId simplify_power(NodeId base, double exponent);
  NodeId intern(Node node);
  NodeId intern_in_table(Node node);
  NodeId append(Node node);
  void grow();

  std::vector<Node> nodes_;
  // Most nodes have one user, and finding it here spares the hash table its cache misses.
  std::vector<NodeId> first_user_;
  // An entry keeps its hash, so that neither a collision nor growth has to fetch its node.
  struct Entry {
    std::uint32_t hash = 0;
    NodeId id = no_node;
  };
  std::vector<Entry> table_;
  std::size_t table_count_ = 0;
  int inputs_ = 0;

  std::vector<NodeRange> bundles_;
  std::vector<GraphCall> calls_;
  std::unordered_multimap<std::uint64_t, int> bundles_by_hash_;
  std::map<std::pair<std::array<int, 2>, const BlockOperator*>, NodeId> known_calls_;
};

// A call's first result stands for the call, and is an operand of the others.
template <class Visit>
void for_each_operand(const Graph& graph, NodeId id, Visit visit) {
  const auto [op, a, b] = graph[id];
  if (!is_leaf(op)) {
    visit(a);
    if (is_binary(op)) visit(b);
  } else if (op == Op::result && b > 0) {
    visit(id - b);
  } else if (op == Op::result) {
    for (const int bundle : graph.calls()[a].operands)
      for (auto [operand, count] = graph.nodes_of(bundle); count-- > 0;) visit(operand++);
  }
}

// The largest of some non-negative fact about the nodes that a call reads. It reads each bundle once.
class OperandMaximum {
 public:
  explicit OperandMaximum(const Graph& graph) : graph_(graph) {}

  template <class Fact>
  int operator()(int call, Fact fact) {
    int largest = 0;
    for (const int bundle : graph_.calls()[call].operands) {
      if (bundle == no_bundle) continue;
      if (bundle >= std::ssize(by_bundle_)) by_bundle_.resize(bundle + 1, -1);
      int& known = by_bundle_[bundle];
      if (known < 0)
        for (auto [id, count] = graph_.nodes_of(bundle); count-- > 0;) known = std::max<int>(known, fact(id++));
      largest = std::max(largest, known);
    }
    return largest;
  }

 private:
  const Graph& graph_;
  std::vector<int> by_bundle_;
};

}  // namespace tmbpy
