#include "core/program/index.hpp"

namespace tmbpy {
namespace {

// Below this mean length, a segment costs more than gathering its lanes one by one.
constexpr int shortest_segment = 12;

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
  if (pattern_ == Pattern::scattered) return;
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
