#include "core/linalg/ordering.hpp"

#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>
#include <algorithm>

namespace tmbpy {
namespace {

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

}  // namespace

Elimination choose_elimination(const Adjacency& graph) {
  const double edges = static_cast<double>(graph.neighbours.size()) / 2;
  if (auto plain = eliminate_with_little_fill(graph, by_degree(graph), 0.03 * edges)) return std::move(*plain);
  return eliminate(graph, minimum_degree(graph));
}

}  // namespace tmbpy
