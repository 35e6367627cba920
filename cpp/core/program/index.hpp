// Which slot of the work array each lane of a batch reads or writes.
#pragma once

#include <cstdint>
#include <vector>

namespace tmbpy {

using Slot = std::int32_t;

enum class Pattern : std::uint8_t {
  uniform,     // one slot
  contiguous,  // consecutive slots
  runs,        // long segments that are each uniform
  stretches,   // long segments that are each contiguous
  periodic,    // a few slots over and over
  scattered,
};

// Immutable, and shared by a batch and all its derivatives.
class Index {
 public:
  explicit Index(std::vector<Slot> slots);

  Slot operator[](int lane) const {
    return slots_.empty() ? first_ + lane * (pattern_ == Pattern::contiguous) : slots_[lane];
  }
  Pattern pattern() const { return pattern_; }
  // The pattern of some of the lanes, which can be simpler than that of all.
  Pattern pattern(int begin, int end) const;

  // A multiple of the period that fills several vectors.
  int cycle() const { return cycle_; }

  // Empty for a uniform or contiguous index.
  const std::vector<Slot>& slots() const { return slots_; }
  // The lane after each run or stretch.
  const std::vector<int>& segment_ends() const { return segment_ends_; }

 private:
  Pattern pattern_;
  Slot first_;
  int cycle_ = 0;
  std::vector<Slot> slots_;
  std::vector<int> segment_ends_;
};

}  // namespace tmbpy
