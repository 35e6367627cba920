#include "core/program/index.hpp"

#include <algorithm>

namespace tmbpy {
namespace {

// Below this mean length, a segment costs more than gathering its lanes one by one.
constexpr int shortest_segment = 12;
constexpr int shortest_cycle = 16, longest_period = 32;

int find_cycle(const std::vector<Slot>& slots) {
  for (int period = 2; period <= longest_period && period * shortest_segment <= std::ssize(slots); period++)
    if (std::equal(slots.begin() + period, slots.end(), slots.begin()))
      return (shortest_cycle + period - 1) / period * period;
  return 0;
}

}  // namespace

Index::Index(std::vector<Slot> slots) : first_(slots.front()) {
  const int size = static_cast<int>(slots.size());
  int runs = 1, stretches = 1;
  for (int lane = 1; lane < size; lane++) {
    runs += slots[lane] != slots[lane - 1];
    stretches += slots[lane] != slots[lane - 1] + 1;
  }
  if (runs == 1 || stretches == 1) {
    pattern_ = runs == 1 ? Pattern::uniform : Pattern::contiguous;
    return;
  }
  slots_ = std::move(slots);
  pattern_ = runs <= size / shortest_segment        ? Pattern::runs
             : stretches <= size / shortest_segment ? Pattern::stretches
                                                    : Pattern::scattered;
  if (pattern_ == Pattern::scattered) {
    if ((cycle_ = find_cycle(slots_))) pattern_ = Pattern::periodic;
    return;
  }
  const int step = pattern_ == Pattern::stretches;
  for (int lane = 1; lane <= size; lane++)
    if (lane == size || slots_[lane] != slots_[lane - 1] + step) segment_ends_.push_back(lane);
}

Pattern Index::pattern(int begin, int end) const {
  if (slots_.empty() || end - begin < 2) return pattern_;
  const int step = slots_[begin + 1] - slots_[begin];
  if (step != 0 && step != 1) return pattern_;
  for (int lane = begin + 2; lane < end; lane++)
    if (slots_[lane] != slots_[lane - 1] + step) return pattern_;
  return step == 0 ? Pattern::uniform : Pattern::contiguous;
}

}  // namespace tmbpy
