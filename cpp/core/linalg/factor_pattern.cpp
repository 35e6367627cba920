#include "core/linalg/factor_pattern.hpp"

#include <algorithm>
#include <climits>
#include <functional>
#include <map>
#include <utility>

#include "core/linalg/ordering.hpp"
#include "core/linalg/supernodes.hpp"
#include "core/memory.hpp"

namespace tmbpy {
namespace {

void require_room(int size, double nonzeros, double extra_bytes) {
  const std::string what = "the Cholesky factor for " + std::to_string(size) + " random effects, with " +
                           std::to_string(static_cast<long long>(nonzeros)) + " nonzeros,";
  const std::string cause =
      "Too many of them are coupled: look for a sum over all of them, a recursion written in its innovations, "
      "or crossed factors that each have many levels.";
  // For each nonzero: its row, its value, that of the last good factor, and its derivative.
  require_memory(28 * nonzeros + extra_bytes, what, cause);
  if (nonzeros > INT_MAX)
    throw Error(Error::Kind::too_large, what + " is past the limit of " + std::to_string(INT_MAX) + ". " + cause);
}

bool has_gaps(const FactorPattern& pattern, int column) {
  return pattern.rows[pattern.column_start[column + 1] - 1] - column != pattern.below(column);
}

// A matrix is in use from its first child's turn to its own, so few are at once, and the rest share their room.
void place_matrices(FactorPattern& pattern) {
  std::vector<std::size_t> capacities;
  std::multimap<std::size_t, std::size_t> unused;  // capacity and number
  const auto open = [&](Front& front) {
    const std::size_t need = front.size * front.step();
    if (unused.empty()) {
      unused.emplace(0, capacities.size());
      capacities.push_back(0);
    }
    auto best = unused.lower_bound(need);
    if (best == unused.end()) --best;
    front.matrix = best->second;
    capacities[front.matrix] = std::max(best->first, need);
    unused.erase(best);
  };
  for (Front& front : pattern.fronts) {
    if (front.is_leaf) open(front);
    if (front.is_first_child) open(pattern.fronts[front.parent]);
    unused.emplace(capacities[front.matrix], front.matrix);
  }
  for (std::size_t& capacity : capacities) capacity = std::exchange(pattern.workspace, pattern.workspace + capacity);
  for (Front& front : pattern.fronts) front.matrix = capacities[front.matrix];
}

// Counts again in the supernodes' order, with each as one column. Returns the last column of each column's front.
std::vector<int> form_fronts(FactorPattern& pattern, const Adjacency& graph, Elimination& e, Supernodes supernodes) {
  e = Elimination(std::move(supernodes.order));
  std::vector<int> last(pattern.thin), front_of(pattern.thin, -1);
  std::iota(last.begin(), last.end(), 0);
  for (const int width : supernodes.widths) {
    const int first = static_cast<int>(last.size());
    last.resize(first + width, first + width - 1);
    front_of.resize(first + width, static_cast<int>(pattern.fronts.size()));
    pattern.fronts.push_back({first, width, width});
  }
  e.walk_rows(graph, [&](int j) { return last[j]; }, [&](int, int column) { return ++e.below[column]; });
  for (Front& front : pattern.fronts) {
    const int end = last[front.first];
    front.size += e.below[end];
    for (int j = end; j-- > front.first;) e.below[j] = e.below[e.parent[j] = j + 1] + 1;
    if (e.parent[end] < 0) continue;
    front.parent = front_of[e.parent[end]];
    front.is_first_child = std::exchange(pattern.fronts[front.parent].is_leaf, false);
  }
  place_matrices(pattern);
  return last;
}

void list_rows(FactorPattern& pattern, const Adjacency& graph, Elimination& e, const std::vector<int>& last) {
  std::vector<int>&start = pattern.column_start, &rows = pattern.rows;
  start.resize(e.size() + 1);
  for (int j = 0; j < e.size(); j++) start[j + 1] = start[j] + 1 + e.below[j];
  rows.resize(start.back());
  for (int j = 0; j < e.size(); j++) rows[start[j]] = j;
  const auto last_of = [&](int j) { return j < pattern.thin ? j : last[j]; };
  e.walk_rows(graph, last_of, [&](int row, int j) { return rows[start[j + 1] - e.below[j]--] = row, true; });
  for (const Front& front : pattern.fronts)
    for (int j = last[front.first]; j-- > front.first;)
      std::copy(rows.data() + start[j + 1], rows.data() + start[j + 2], rows.data() + start[j] + 1);
}

// Appends `offset` plus the place of each wanted row in the column. Both are sorted.
void locate(const FactorPattern& pattern, const int* wanted, const int* end, int column, int offset,
            std::vector<int>& places) {
  const int *first = pattern.rows.data() + pattern.column_start[column], *at = first;
  for (const int* last = first + pattern.below(column); wanted != end; ++wanted, ++at) {
    if (*at != *wanted) at = std::lower_bound(at, std::min(last, at + (*wanted - *at)), *wanted);
    places.push_back(offset + static_cast<int>(at - first));
  }
}

void list_targets(FactorPattern& pattern) {
  const int* rows = pattern.rows.data();
  pattern.lists_targets.resize(pattern.thin);
  double count = 0;
  for (int j = 0; j < pattern.thin; j++) {
    const int below = pattern.below(j), *first = rows + pattern.column_start[j] + 1;
    if (below < 2 || std::none_of(first, first + below - 1, [&](int row) { return has_gaps(pattern, row); })) continue;
    pattern.lists_targets[j] = true;
    count += below * (below - 1.0) / 2;
  }
  require_room(pattern.size(), pattern.column_start.back(), 8.0 * static_cast<double>(pattern.workspace) + 4 * count);
  pattern.targets.reserve(static_cast<std::size_t>(count));
  for (int j = 0; j < pattern.thin; j++) {
    if (!pattern.lists_targets[j]) continue;
    for (const int *row = rows + pattern.column_start[j] + 1, *end = row + pattern.below(j); row != end; ++row)
      locate(pattern, row + 1, end, *row, pattern.column_start[*row], pattern.targets);
  }
}

}  // namespace

FactorPattern::FactorPattern(int size, const std::vector<MatrixEntry>& entries) {
  // The graph and the orderings count each entry twice, and need some room to spare.
  if (entries.size() > INT_MAX / 3)
    throw Error(Error::Kind::too_large, "the Hessian has more than " + std::to_string(INT_MAX / 3) + " nonzeros");
  {
    const Adjacency graph(size, entries);
    Elimination e = choose_elimination(graph);
    require_room(size, e.nonzeros(), 0);
    Supernodes supernodes = find_supernodes(e);
    thin = supernodes.thin;
    std::vector<int> last;
    if (thin < size) {
      last = form_fronts(*this, graph, e, std::move(supernodes));
      require_room(size, e.nonzeros(), 8.0 * static_cast<double>(workspace));
    }
    multiplications = e.multiplications();
    list_rows(*this, graph, e, last);
    original = std::move(e.original);
    permuted = std::move(e.permuted);
    parent = std::move(e.parent);
  }
  list_targets(*this);
  for (int j = 0; j < thin; j++) cost += column_multiplications(below(j));
  for (Front& front : fronts) {
    front.in_parent = rows_in_parent.size();
    const int* own = rows.data() + column_start[front.first];
    if (front.parent >= 0)
      locate(*this, own + front.width, own + front.size, fronts[front.parent].first, 0, rows_in_parent);
    cost += front_cost(front.width, front.below());
  }
  entry_positions.reserve(entries.size());
  for (const auto [row, column] : entries) entry_positions.push_back(find(permuted[row], permuted[column]));
}

int FactorPattern::find(int row, int column) const {
  if (row < column) std::swap(row, column);
  const int *first = rows.data() + column_start[column], *found = first + std::min(row - column, below(column));
  // That is the furthest that it can be, and where it is in a column without gaps.
  if (*found != row) found = std::lower_bound(first, found, row);
  return *found == row ? static_cast<int>(found - rows.data()) : -1;
}

}  // namespace tmbpy
