#include "core/linalg/supernodes.hpp"

#include <algorithm>
#include <utility>

namespace tmbpy {
namespace {

constexpr int longest_thin = 16;
// Costs are in multiplications of a thin column.
constexpr double dense_multiplication = 0.08, stored_zero = 3, front_overhead = 500;

// What a front costs beyond its arithmetic, to clear its update and add it to its parent.
double handling(double below) { return front_overhead + below * below; }

// What it costs to lengthen some columns with zeros.
double padding(double width, double below, double longer) {
  return width * (longer - below) * (stored_zero + dense_multiplication * (width + below + longer) / 2);
}

// A column is thin if it is short and its descendants are thin. So is a leaf that touches a small part of a dense
// block at the root, as with crossed effects, since it can update that block directly.
std::vector<int> wide_columns(const Elimination& e) {
  if (std::ranges::all_of(e.below, [](int count) { return count <= longest_thin; })) return {};
  std::vector<char> in_root_block(e.size()), has_child(e.size()), is_wide(e.size());
  for (int j = e.size(); j-- > 0;) {
    const int p = e.parent[j];
    in_root_block[j] = p < 0 || (in_root_block[p] && e.below[j] > e.below[p]);
  }
  std::vector<int> wide;
  for (int j = 0; j < e.size(); j++) {
    const int p = e.parent[j];
    if (p >= 0) has_child[p] = true;
    const bool scatters = p >= 0 && !has_child[j] && in_root_block[p] && 3 * e.below[j] < e.below[p];
    if (!is_wide[j] && (e.below[j] <= longest_thin || scatters)) continue;
    wide.push_back(j);
    if (p >= 0) is_wide[p] = true;
  }
  return wide;
}

// Each group of columns is led by its last. A group grows until the zeros that it stores cost as much as one more
// front would, which is the best size where the same choice comes again and again, as in a band.
struct Groups {
  Groups(const Elimination& e, std::vector<int> wide) : leader(e.size()), width(e.size()), waste(e.size()) {
    for (const int j : wide) leader[j] = j, width[j] = 1;
    std::erase_if(wide, [&](int j) { return e.parent[j] < 0; });
    std::ranges::stable_sort(wide, {}, [&](int j) { return std::pair(e.parent[j], -e.below[j]); });
    int bundle = -1;  // siblings that share nearly all their rows, as under the border of an arrow
    for (const int j : wide) {
      const int p = e.parent[j], below = e.below[j], shared = e.below[p] + 1;
      if (merge(j, p, padding(width[j], below, width[p] + e.below[p]), handling(below))) continue;
      if (padding(width[j], below, shared) > handling(below) / 2) continue;
      const bool joins = bundle >= 0 && e.parent[bundle] == p &&
                         merge(j, bundle, padding(width[j], shared, shared + width[bundle]), handling(shared));
      bundle = joins ? std::max(j, bundle) : j;
    }
    for (int j = e.size(); j-- > 0;) leader[j] = leader[leader[j]];
  }

  bool merge(int a, int b, double added_waste, double saving) {
    const double total = waste[a] + waste[b] + added_waste;
    if (added_waste > 0 && total > saving) return false;
    if (a > b) std::swap(a, b);
    leader[a] = b;
    width[b] += std::exchange(width[a], 0);
    waste[b] = total;
    return true;
  }

  std::vector<int> leader, width;  // the width is zero at all but leaders
  std::vector<double> waste;
};

}  // namespace

double front_cost(double width, double below) {
  const auto triangle = [](double n) { return (n - 1) * n * (n + 1) / 6; };
  return dense_multiplication * (triangle(width + below) - triangle(below)) + handling(width + below);
}

Supernodes find_supernodes(const Elimination& e) {
  const std::vector<int> wide = wide_columns(e);
  Supernodes result{e.size() - static_cast<int>(wide.size()), {}, {}};
  if (wide.empty()) return result;

  const Groups groups(e, wide);
  std::vector<int> parent(e.size(), -1), leaders;
  for (const int j : wide) {
    if (groups.width[j] == 0) continue;
    leaders.push_back(j);
    if (e.parent[j] >= 0) parent[j] = groups.leader[e.parent[j]];
  }
  std::vector<int> next = postorder(parent, groups.width);
  std::ranges::sort(leaders, {}, [&](int j) { return next[j]; });
  for (const int j : leaders) result.widths.push_back(groups.width[j]);

  result.order.resize(e.size());
  auto next_wide = wide.begin();
  for (int j = 0, next_thin = 0; j < e.size(); j++) {
    const bool is_wide = next_wide != wide.end() && *next_wide == j;
    next_wide += is_wide;
    result.order[is_wide ? result.thin + next[groups.leader[j]]++ : next_thin++] = e.original[j];
  }
  return result;
}

}  // namespace tmbpy
