#include "core/program/lane_order.hpp"

#include <algorithm>
#include <numeric>

namespace tmbpy {
namespace {

constexpr int fewest_levels = 8;

template <class Key>
void sort_lanes(Family& family, int begin, int end, Key key) {
  int lane = begin + 1;
  while (lane < end && !(key(lane) < key(lane - 1))) lane++;
  if (lane >= end) return;
  std::vector<int> order(end - begin), sorted;
  std::iota(order.begin(), order.end(), begin);
  std::ranges::stable_sort(order, {}, key);
  const auto reorder = [&](std::vector<int>& values, std::size_t width) {
    sorted.resize(order.size() * width);
    for (std::size_t i = 0; i < order.size(); i++) std::copy_n(&values[order[i] * width], width, &sorted[i * width]);
    std::ranges::copy(sorted, &values[begin * width]);
  };
  reorder(family.leaves, family.width);
  reorder(family.targets, 1);
  reorder(family.levels, 1);
}

}  // namespace

std::vector<Step> steps_of(const Family& family, int batch) {
  std::vector<Step> steps;
  for (int lane = 0; lane < std::ssize(family.levels); lane++) {
    if (lane == 0 || family.levels[lane] != family.levels[lane - 1]) steps.push_back({batch, lane, lane});
    steps.back().end++;
  }
  return steps;
}

void order_lanes(std::vector<Family>& families, NodeId node_count) {
  std::vector<Step> steps;
  std::vector<char> side_by_side;
  for (Family& family : families) {
    const int lanes = static_cast<int>(family.levels.size());
    sort_lanes(family, 0, lanes, [&](int lane) { return family.levels[lane]; });
    const std::vector<Step> own = steps_of(family, static_cast<int>(side_by_side.size()));
    side_by_side.push_back(std::ssize(own) >= fewest_levels && lanes >= narrowest_tile * std::ssize(own));
    steps.insert(steps.end(), own.begin(), own.end());
  }
  if (std::ranges::count(side_by_side, 1) == 0) return;

  // From the last step to the first, so that a value's earliest reader has the last word.
  std::ranges::stable_sort(steps, std::greater(), [&](Step step) { return families[step.batch].levels[step.begin]; });
  std::vector<int> read_at(node_count);
  int position = 0;
  for (const auto [batch, begin, end] : steps) {
    Family& family = families[batch];
    if (family.shape.kind == Cell::Kind::output) continue;
    sort_lanes(family, begin, end, [&](int lane) { return read_at[family.targets[lane]]; });
    const bool leads_in = read_at[family.targets[begin]] < 0 && end - begin >= narrowest_tile;
    for (int column = family.width; (side_by_side[batch] || leads_in) && column-- > 0;)
      for (std::size_t lane = end; lane-- > static_cast<std::size_t>(begin);)
        read_at[family.leaves[lane * family.width + column]] = --position;
  }
}

}  // namespace tmbpy
