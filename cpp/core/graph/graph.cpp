#include "core/graph/graph.hpp"

#include <cmath>
#include <utility>

#include "core/error.hpp"
#include "core/graph/block_operator.hpp"
#include "core/memory.hpp"
#include "math/scalar.hpp"

namespace tmbpy {
namespace {

// Later passes number several slots for each node, in 32 bits.
constexpr std::size_t checked_nodes = 1 << 20, most_nodes = 255 * checked_nodes;
constexpr double bytes_per_node = 70;  // at the peak of a fit

}  // namespace

NodeId Graph::input() { return append({Op::input, inputs_++, 0}); }

NodeId Graph::constant(double value) { return intern_in_table(Node::constant(value)); }

NodeId Graph::apply(Op op, NodeId a, NodeId b) {
  if (is_constant(a)) {
    if (is_constant(b)) return constant(evaluate(op, value(a), value(b)));
    if (op == Op::add || op == Op::mul || op == Op::mulz) std::swap(a, b);
  }
  const NodeId simpler = simplify(op, a, b);
  return simpler != no_node ? simpler : intern({op, a, b});
}

NodeId Graph::simplify(Op op, NodeId a, NodeId b) {
  const Node left = nodes_[a], right = nodes_[b];
  const auto may_cancel = [this](NodeId id) {
    return !is_constant(id) || std::isnormal(value(id));
  };  // not missing data
  switch (op) {
    case Op::add:
      if (is(b, 0)) return a;
      if (right.op == Op::neg) return apply(Op::sub, a, right.a);
      if (left.op == Op::neg) return apply(Op::sub, b, left.a);
      break;
    case Op::sub:
      if (is(b, 0)) return a;
      if (is(a, 0)) return apply(Op::neg, b);
      if (right.op == Op::neg) return apply(Op::add, a, right.a);
      // This and the rule for division undo round trips, such as a dispersion passed to dnbinom2 as a variance.
      if (left.op == Op::add && (left.a == b || left.b == b) && may_cancel(b)) return left.a == b ? left.b : left.a;
      if (right.op == Op::sub && right.a == a && may_cancel(a)) return right.b;
      if (right.op == Op::normal_cdf && is(a, 1)) return apply(Op::normal_cdf, apply(Op::neg, right.a));
      break;
    case Op::div:
      if (is(b, 1)) return a;
      if (right.op == Op::div && right.a == a && may_cancel(a)) return right.b;
      break;
    case Op::mulz:
      if (is_constant(b) && std::isfinite(value(b))) return is(b, 0) ? b : apply(Op::mul, a, b);
      break;
    case Op::mul:
      if (is(b, 1)) return a;
      if (is(b, -1)) return apply(Op::neg, a);
      break;
    case Op::pow:
      if (is_constant(b)) return simplify_power(a, value(b));
      break;
    case Op::copy: return a;
    case Op::freeze:
      if (left.op == Op::freeze) return a;
      break;
    case Op::neg:
      if (left.op == Op::neg) return left.a;
      break;
    case Op::log:
      if (left.op == Op::exp) return left.a;
      if (left.op == Op::normal_cdf) return apply(Op::log_normal_cdf, left.a);
      return left.op == Op::sub && is(left.a, 1) ? log_of_logistic(left.b, true) : log_of_logistic(a, false);
    case Op::log1p:
      if (left.op != Op::neg) break;
      if (nodes_[left.a].op == Op::normal_cdf) return apply(Op::log, apply(Op::sub, constant(1), left.a));
      return log_of_logistic(left.a, true);
    case Op::log_add_exp:
      if (is(a, -INFINITY)) return b;
      if (is(b, -INFINITY)) return a;
      break;
    case Op::normal_quantile:
      if (left.op == Op::normal_cdf) return left.a;
      break;
    default: break;
  }
  return no_node;
}

// If p is 1 / (1 + exp(t)): log(p) or log(1 - p), in a form that lasts after p has rounded to 1.
NodeId Graph::log_of_logistic(NodeId p, bool complement) {
  if (nodes_[p].op != Op::div || !is(nodes_[p].a, 1)) return no_node;
  const Node sum = nodes_[nodes_[p].b];
  if (sum.op != Op::add || !is(sum.b, 1) || nodes_[sum.a].op != Op::exp) return no_node;
  return apply(Op::neg, apply(Op::log1p, complement ? apply(Op::exp, apply(Op::neg, nodes_[sum.a].a)) : sum.a));
}

NodeId Graph::simplify_power(NodeId base, double exponent) {
  if (exponent == 0) return constant(1);
  if (exponent == 1) return base;
  if (exponent == -1) return apply(Op::div, constant(1), base);
  if (exponent == 0.5) return apply(Op::sqrt, base);
  if (exponent == 2 || exponent == 3 || exponent == 4) return apply(Op::mul, simplify_power(base, exponent - 1), base);
  return no_node;
}

// A node is filed under the first of its operands that has no user yet, and otherwise in the table,
// unless it follows its later operand so closely that a look there finds it.
NodeId Graph::intern(Node node) {
  for (const NodeId operand : {node.a, node.b}) {
    const NodeId user = first_user_[operand];
    if (user == no_node) {
      const NodeId id = append(node);
      return first_user_[operand] = id;
    }
    if (nodes_[user] == node) return user;
  }
  constexpr NodeId nearby = 8;
  const NodeId later = std::max(node.a, node.b);
  for (NodeId id = later + 1; id <= later + nearby; id++) {
    if (id == size()) return append(node);
    if (nodes_[id] == node) return id;
  }
  return intern_in_table(node);
}

NodeId Graph::intern_in_table(Node node) {
  const auto find = [this](std::uint32_t hash, auto matches) -> Entry& {
    std::size_t i = std::uint64_t{hash} * table_.size() >> 32;
    while (table_[i].id != no_node && !matches(table_[i])) i = (i + 1) & (table_.size() - 1);
    return table_[i];
  };
  if (2 * table_count_ >= table_.size()) {
    for (const Entry old : std::exchange(table_, std::vector<Entry>(std::max<std::size_t>(16, 2 * table_.size()))))
      if (old.id != no_node) find(old.hash, [](Entry) { return false; }) = old;
  }
  const auto hash = static_cast<std::uint32_t>(node.hash() >> 32);
  Entry& entry = find(hash, [&](Entry other) { return other.hash == hash && nodes_[other.id] == node; });
  if (entry.id == no_node) {
    entry = {hash, append(node)};
    table_count_++;
  }
  return entry.id;
}

NodeId Graph::append(Node node) {
  if (nodes_.size() == nodes_.capacity() || nodes_.size() % checked_nodes == 0) [[unlikely]]
    grow();
  nodes_.push_back(node);
  first_user_.push_back(no_node);
  return size() - 1;
}

// Room that is not yet used costs no memory, and each move does.
void Graph::grow() {
  const std::size_t count = nodes_.size();
  if (count >= most_nodes)
    throw Error(Error::Kind::too_large, "the template takes more than " + std::to_string(most_nodes) + " operations");
  if (count >= checked_nodes)
    require_memory(bytes_per_node * static_cast<double>(count), "a tape of " + std::to_string(count) + " operations",
                   "The usual causes are a loop that never ends, and a dense matrix where a sparse one would do");
  if (count < nodes_.capacity()) return;
  nodes_.reserve(4 * count + 8);
  first_user_.reserve(4 * count + 8);
}

int Graph::bundle(std::span<const NodeId> elements) {
  if (elements.empty()) return no_bundle;
  std::uint64_t hash = 0;
  for (const NodeId id : elements) hash = (std::rotl(hash, 21) + id + 1) * 0x9E3779B97F4A7C15;
  for (auto [entry, end] = bundles_by_hash_.equal_range(hash); entry != end; ++entry) {
    const auto [first, count] = bundles_[entry->second];
    if (std::ranges::equal(std::span(nodes_).subspan(first, count), elements, {}, &Node::a)) return entry->second;
  }
  bundles_.push_back({size(), static_cast<int>(elements.size())});
  for (const NodeId id : elements) append({Op::copy, id, id});
  return bundles_by_hash_.emplace(hash, bundles_.size() - 1)->second;
}

NodeId Graph::call(const std::shared_ptr<const BlockOperator>& block, std::array<int, 2> operands) {
  const auto [entry, is_new] = known_calls_.try_emplace({operands, block.get()}, size());
  if (is_new) {
    for (int i = 0; i < block->result_size; i++) append({Op::result, static_cast<NodeId>(calls_.size()), i});
    calls_.push_back({block, operands, entry->second});
  }
  return entry->second;
}

NodeId Graph::substitute(const std::vector<Node>& formula, NodeId argument) {
  std::vector<NodeId> copies;
  for (const Node& node : formula)
    copies.push_back(node.op == Op::input      ? argument
                     : node.op == Op::constant ? constant(node.value())
                                               : apply(node.op, copies[node.a], copies[node.b]));
  return copies.back();
}

std::vector<int> Graph::count_uses(const std::vector<NodeId>& roots, NodeId end) const {
  std::vector<int> uses(end);
  for (const NodeId root : roots) uses[root]++;
  for (NodeId id = end; id-- > 0;) {
    const auto [op, a, b] = nodes_[id];
    if (uses[id] == 0) continue;
    if (op == Op::result) {
      for (const int bundle : calls_[a].operands)
        if (const auto [first, count] = nodes_of(bundle); uses[first] == 0) std::fill_n(&uses[first], count, 1);
    }
    if (is_leaf(op)) continue;
    uses[a]++;
    uses[b] += is_binary(op);
  }
  return uses;
}

}  // namespace tmbpy
