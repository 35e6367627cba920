#include "core/linalg/elimination.hpp"

#include <functional>
#include <utility>

namespace tmbpy {
namespace {

// Liu (1986): each row adopts the roots of the trees that it touches.
void find_tree(const Adjacency& graph, Elimination& e) {
  std::vector<int> shortcut(e.size(), -1);
  for (int row = 0; row < e.size(); row++)
    for (const int vertex : graph[e.original[row]])
      for (int column = e.permuted[vertex]; column < row;) {
        const int next = std::exchange(shortcut[column], row);
        column = next < 0 ? e.parent[column] = row : next;
      }
}

// Gilbert, Ng and Peyton (1994). A row's nonzeros form a subtree. With +1 at each of the matrix's own, and -1 at
// the row and wherever two successive ones in postorder meet, the sum under a column tells whether it is inside.
void count_columns(const Adjacency& graph, Elimination& e) {
  std::vector<int> previous(e.size(), -1), ancestor(e.size());
  std::iota(ancestor.begin(), ancestor.end(), 0);
  for (int column = 0; column < e.size(); column++) {
    for (const int vertex : graph[e.original[column]]) {
      const int row = e.permuted[vertex];
      if (row < column) continue;
      int meeting = std::exchange(previous[row], column);
      if (meeting < 0) meeting = row;
      while (ancestor[meeting] != meeting) meeting = ancestor[meeting] = ancestor[ancestor[meeting]];
      e.below[column]++;
      e.below[meeting]--;
    }
    if (e.parent[column] >= 0) e.below[ancestor[column] = e.parent[column]] += e.below[column];
  }
}

}  // namespace

Elimination::Elimination(std::vector<int> order)
    : original(std::move(order)), permuted(size()), parent(size(), -1), below(size()) {
  for (int j = 0; j < size(); j++) permuted[original[j]] = j;
}

double Elimination::nonzeros() const {
  return static_cast<double>(std::accumulate(below.begin(), below.end(), 0LL + size()));
}

double Elimination::multiplications() const {
  double total = 0;
  for (const int count : below) total += column_multiplications(count);
  return total;
}

Elimination eliminate(const Adjacency& graph, const std::vector<int>& order) {
  Elimination given(order);
  find_tree(graph, given);
  const std::vector<int> place = postorder(given.parent, std::vector<int>(order.size(), 1));
  std::vector<int> reordered(order.size());
  for (int j = 0; j < given.size(); j++) reordered[place[j]] = order[j];
  Elimination e(std::move(reordered));
  for (int j = 0; j < given.size(); j++)
    if (given.parent[j] >= 0) e.parent[place[j]] = place[given.parent[j]];
  count_columns(graph, e);
  return e;
}

std::optional<Elimination> eliminate_with_little_fill(const Adjacency& graph, std::vector<int> order,
                                                      double most_fill) {
  Elimination e(std::move(order));
  auto budget = std::ssize(graph.neighbours) / 2 + static_cast<std::ptrdiff_t>(most_fill);
  if (!e.walk_rows(graph, std::identity(), [&](int, int column) { return e.below[column]++, budget-- > 0; })) return {};
  return e;
}

std::vector<int> postorder(const std::vector<int>& parent, const std::vector<int>& widths) {
  const int size = static_cast<int>(parent.size());
  std::vector<int> subtree(widths), widest(size, -1), begin(size), free_end(size);
  int end = 0;
  for (int j = 0; j < size; j++) {
    const int p = parent[j];
    (p < 0 ? end : subtree[p]) += subtree[j];
    if (p >= 0 && (widest[p] < 0 || subtree[j] > subtree[widest[p]])) widest[p] = j;
  }
  for (int j = size; j-- > 0;) {
    const int p = parent[j];
    const int first =
        p >= 0 && widest[p] == j ? begin[p] + widths[p] - subtree[p] : (p < 0 ? end : free_end[p]) -= subtree[j];
    free_end[j] = begin[j] = first + subtree[j] - widths[j];
  }
  return begin;
}

}  // namespace tmbpy
