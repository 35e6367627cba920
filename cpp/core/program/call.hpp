// A block operator, or one of its first derivatives, applied to runs of slots.
#pragma once

#include <array>
#include <memory>

#include "core/graph/graph.hpp"
#include "core/program/index.hpp"

namespace tmbpy {

struct SlotRange {
  Slot first = 0;
  int size = 0;
};

struct Call {
  enum class Sweep : std::uint8_t { value, reverse, tangent };

  // Turns this into its reverse. The reverse of a derivative is its transpose, so it follows only the derivative's
  // seeds, and not the point at which that was taken.
  void reverse(Slot adjoint_shift);

  std::array<SlotRange, 5> reads() const;
  std::array<SlotRange, 2> writes() const;
  void run(double* work) const;

  std::shared_ptr<const BlockOperator> block;
  std::array<Slot, 2> operands;
  Slot results;
  Sweep sweep = Sweep::value;
  Slot shift = 0;  // from the values to their derivatives
};

}  // namespace tmbpy
