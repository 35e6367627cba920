#include "core/linalg/ordering.hpp"

#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>
#include <algorithm>
#include <array>

#include "core/linalg/separator.hpp"
#include "core/linalg/supernodes.hpp"

namespace tmbpy {
namespace {

// In multiplications for each edge. From here on, saving a fifth of a fit's factorisations repays the search.
constexpr double dissection_pays = 1000;
constexpr int smallest_dissected = 200;

// This leaves no fill in dense, banded, block diagonal, nested or arrow-shaped matrices.
std::vector<int> by_degree(const Adjacency& graph) {
  int highest = 0;
  for (int v = 0; v < graph.size(); v++) highest = std::max(highest, graph.degree(v));
  std::vector<int> next(highest + 2), order(graph.size());
  for (int v = 0; v < graph.size(); v++) next[graph.degree(v) + 1]++;
  std::partial_sum(next.begin(), next.end(), next.begin());
  for (int v = 0; v < graph.size(); v++) order[next[graph.degree(v)]++] = v;
  return order;
}

// As with crossed effects: the variables that precede all their neighbours would go first in any good order, and
// cost more than the others can, even as one dense block.
bool leaves_dominate(const Adjacency& graph) {
  double leaves_cost = 0, others = 0;
  for (int v = 0; v < graph.size(); v++) {
    const int degree = graph.degree(v);
    if (std::ranges::all_of(graph[v], [&](int u) { return graph.degree(u) > degree; })) {
      leaves_cost += column_multiplications(degree);
    } else {
      others++;
    }
  }
  return front_cost(others, 0) < leaves_cost;
}

// Appends the `names` of one side's vertices, those of the other's, and then the separator's (George 1973).
void dissect(const Adjacency& graph, const std::vector<int>& names, const std::vector<Part>& parts,
             std::vector<int>& order) {
  std::vector<int> number(graph.size());
  std::array<std::vector<int>, 3> members;
  for (int v = 0; v < graph.size(); v++) {
    number[v] = static_cast<int>(members[parts[v]].size());
    members[parts[v]].push_back(names[v]);
  }
  for (const Part side : {one_side, other_side}) {
    if (members[side].empty()) continue;
    Adjacency piece;
    for (int v = 0; v < graph.size(); v++) {
      if (parts[v] != side) continue;
      for (const int u : graph[v])
        if (parts[u] == side) piece.neighbours.push_back(number[u]);
      piece.start.push_back(static_cast<int>(piece.neighbours.size()));
    }
    if (piece.size() > smallest_dissected) {
      const std::vector<Part> halves = find_separator(piece);
      if (10 * std::min(std::ranges::count(halves, one_side), std::ranges::count(halves, other_side)) > piece.size()) {
        dissect(piece, members[side], halves, order);
        continue;
      }
    }
    for (const int v : minimum_degree(piece)) order.push_back(members[side][v]);
  }
  order.insert(order.end(), members[separator].begin(), members[separator].end());
}

// Variables that touch far more than the others, such as an intercept, hide the graph's shape, and so go last.
std::vector<int> nested_dissection(const Adjacency& graph) {
  const double many = 10.0 * static_cast<double>(graph.neighbours.size()) / graph.size();
  std::vector<int> names(graph.size()), order;
  std::vector<Part> parts(graph.size());
  for (int v = 0; v < graph.size(); v++) parts[names[v] = v] = graph.degree(v) > many ? separator : one_side;
  dissect(graph, names, parts, order);
  return order;
}

}  // namespace

std::vector<int> minimum_degree(const Adjacency& graph) {
  Eigen::SparseMatrix<char> matrix(graph.size(), graph.size());
  matrix.resizeNonZeros(std::ssize(graph.neighbours) + graph.size());
  int* next = matrix.innerIndexPtr();
  for (int v = 0; v < graph.size(); v++) {
    *next++ = v;
    next = std::ranges::copy(graph[v], next).out;
    matrix.outerIndexPtr()[v + 1] = graph.start[v + 1] + v + 1;
  }
  Eigen::PermutationMatrix<Eigen::Dynamic> order;
  // AMDOrdering is this, after copies that make the matrix symmetric.
  Eigen::internal::minimum_degree_ordering(matrix, order);
  return {order.indices().begin(), order.indices().end()};
}

Elimination choose_elimination(const Adjacency& graph) {
  const double edges = static_cast<double>(graph.neighbours.size()) / 2;
  if (auto plain = eliminate_with_little_fill(graph, by_degree(graph), 0.03 * edges)) return std::move(*plain);
  if (leaves_dominate(graph)) return eliminate(graph, by_degree(graph));
  Elimination greedy = eliminate(graph, minimum_degree(graph));
  if (greedy.multiplications() < dissection_pays * edges) return greedy;
  Elimination dissected = eliminate(graph, nested_dissection(graph));
  return std::move(dissected.multiplications() < greedy.multiplications() ? dissected : greedy);
}

}  // namespace tmbpy
