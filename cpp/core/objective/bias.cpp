#include "core/objective/bias.hpp"

#include <map>

#include "core/graph/interpreter.hpp"
#include "core/graph/symbolic.hpp"
#include "core/objective/dependence.hpp"
#include "core/objective/laplace_sweeps.hpp"
#include "math/pullback.hpp"

namespace tmbpy {
namespace {

constexpr int wide_sum = 50;
constexpr int most_curved = 2000;  // each takes a solve or two

// A node above a wide sum, with its derivative in each operand that varies.
struct Link {
  NodeId id;
  bool curved;
  std::vector<std::pair<NodeId, NodeId>> operands_and_slopes;
};

// In the graph's order. Empty if there are too many, as in a long recursion.
std::vector<Link> find_links(Graph& graph, const std::vector<int>& random, const std::vector<NodeId>& roots) {
  const std::vector<int> uses = graph.count_uses(roots);
  const std::vector<char> is_random = input_flags(graph, random);
  std::vector<char> linked(graph.size());
  std::vector<int> reach(graph.size());  // how many random effects are below, some perhaps counted twice
  const auto varies = [&](NodeId id) { return reach[id] > 0; };
  std::vector<Link> links;
  for (NodeId id = 0; id < graph.size(); id++) {
    const Node node = graph[id];
    if (node.op == Op::input) reach[id] = is_random[node.a];
    for_each_operand(graph, id, [&](NodeId operand) { reach[id] = std::min(reach[id] + reach[operand], wide_sum); });
    if (uses[id] == 0 || is_leaf(node.op) || node.op == Op::copy) continue;
    const bool curved = !is_linear(node, varies);
    linked[id] = linked[node.a] || linked[node.b] || (curved && reach[id] == wide_sum);
    if (linked[id]) links.push_back({id, curved, {}});
  }
  if (std::ranges::count(links, true, &Link::curved) > most_curved) return {};

  for (Link& link : links) {
    const auto [op, a, b] = graph[link.id];
    const auto [in_a, in_b] =
        pullback<Symbol>(op, {graph, graph.constant(1)}, {graph, a}, {graph, b}, {graph, link.id});
    if (varies(a)) link.operands_and_slopes.emplace_back(a, in_a.node());
    if (varies(b) && is_binary(op)) link.operands_and_slopes.emplace_back(b, in_b.node());
  }
  return links;
}

// `means` names the nodes, and gets their values. Returns the factor of the random effects' precision.
std::optional<SparseCholesky> tilt(Roles roles, std::shared_ptr<Tape> tape, const Point& point,
                                   std::map<NodeId, double>& means) {
  Graph& graph = tape->graph;
  roles.fixed.clear();
  for (const auto& entry : means) {
    roles.fixed.push_back(graph.input_count());
    tape->objective = graph.apply(Op::add, tape->objective, graph.apply(Op::mulz, graph.input(), entry.first));
  }
  Vector extended = Vector::Zero(graph.input_count());
  extended.head(point.size()) = point;

  LaplaceSweeps sweeps(std::move(roles), std::move(tape));
  sweeps.run(extended, Order::hessian);
  if (!sweeps.factorize() || !std::isfinite(sweeps.marginal())) return {};
  const Vector gradient = sweeps.marginal_gradient();
  Eigen::Index k = 0;
  for (auto& entry : means) entry.second = gradient[k++];
  return sweeps.factor();
}

}  // namespace

Vector bias_corrected(const Problem& problem, const Point& point, const std::vector<int>& elements) {
  const auto tape = std::make_shared<Tape>(*problem.tape_at(as_span(point)));
  const Roles roles = Roles::of(problem);
  const std::vector<NodeId> nodes = tape->quantity_nodes();
  std::vector<NodeId> roots;
  for (const int element : elements) roots.push_back(nodes.at(element));
  const std::vector<Link> links = find_links(tape->graph, roles.random, roots);

  std::map<NodeId, double> means;
  std::vector<NodeId> needed = roots;
  for (const NodeId root : roots) means[root];
  for (const Link& link : links) {
    for (const auto& [operand, slope] : link.operands_and_slopes) {
      means[operand];
      needed.push_back(slope);
    }
  }
  for (const Link& link : links) means.erase(link.id);
  const std::optional<SparseCholesky> precision = tilt(roles, tape, point, means);
  if (!precision) return Vector::Constant(std::ssize(roots), NAN);

  Interpreter interpreter(tape->graph, needed, as_span(point));
  const auto gradient = [&](NodeId id) -> Vector {
    Vector in_inputs = Vector::Zero(point.size());
    for (const auto [input, slope] : interpreter.gradient(id)) in_inputs[input] = slope;
    return gather(in_inputs, roles.random);
  };
  for (const Link& link : links) {
    double mean = interpreter.value(link.id);
    for (const auto& [operand, slope] : link.operands_and_slopes) {
      mean += interpreter.value(slope) * (means[operand] - interpreter.value(operand));
      if (!link.curved) continue;
      Vector solved = gradient(operand);
      precision->solve(solved);
      mean += gradient(slope).dot(solved) / 2;
    }
    means[link.id] = mean;
  }
  return Vector::NullaryExpr(std::ssize(roots), [&](Eigen::Index k) { return means[roots[k]]; });
}

}  // namespace tmbpy
