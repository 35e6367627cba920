// An expression graph that simplifies as it grows. It holds whole tapes, and the small kernels cut from them.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "abi/operators.hpp"

namespace tmbpy {

using NodeId = std::int32_t;
inline constexpr NodeId no_node = -1;

// Operands precede their users, and an operator of one operand has b == a.
// An input keeps its position in `a`; a constant keeps its bits in `a` and `b`.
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

class Graph {
 public:
  NodeId input();
  NodeId constant(double value);
  // Equal expressions get the same node. A rewrite changes no result beyond rounding, except that it may
  // turn an overflow or a NaN into the mathematically right value.
  NodeId apply(Op op, NodeId a, NodeId b);
  NodeId apply(Op op, NodeId a) { return apply(op, a, a); }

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
  std::vector<int> count_uses(const std::vector<NodeId>& roots) const;

 private:
  NodeId simplify(Op op, NodeId a, NodeId b);
  NodeId log_of_logistic(NodeId p, bool complement);
  NodeId simplify_power(NodeId base, double exponent);
  NodeId intern(Node node);
  NodeId intern_in_table(Node node);
  NodeId append(Node node);

  std::vector<Node> nodes_;
  // Most nodes have one user, and finding it here spares the hash table its cache misses.
  std::vector<NodeId> first_user_;
  std::vector<NodeId> table_;
  std::size_t table_count_ = 0;
  int inputs_ = 0;
};

}  // namespace tmbpy
