#include "core/program/call.hpp"

#include "core/graph/block_operator.hpp"

namespace tmbpy {
namespace {

SlotRange operand_range(const Call& call, int k, Slot shift) {
  return {call.operands[k] + shift, call.block->operand_sizes[k]};
}

SlotRange result_range(const Call& call, Slot shift) { return {call.results + shift, call.block->result_size}; }

}  // namespace

void Call::reverse(Slot adjoint_shift) {
  sweep = sweep == Sweep::reverse ? Sweep::tangent : Sweep::reverse;
  shift += adjoint_shift;
}

std::array<SlotRange, 5> Call::reads() const {
  const SlotRange first = operand_range(*this, 0, 0), second = operand_range(*this, 1, 0);
  if (sweep == Sweep::value) return {first, second};
  if (sweep == Sweep::reverse) return {first, second, result_range(*this, 0), result_range(*this, shift)};
  return {first, second, result_range(*this, 0), operand_range(*this, 0, shift), operand_range(*this, 1, shift)};
}

std::array<SlotRange, 2> Call::writes() const {
  if (sweep == Sweep::reverse) return {operand_range(*this, 0, shift), operand_range(*this, 1, shift)};
  return {result_range(*this, shift)};
}

void Call::run(double* work) const {
  double *first = work + operands[0], *second = work + operands[1], *y = work + results;
  switch (sweep) {
    case Sweep::value: return block->value({first, second}, y);
    case Sweep::reverse: return block->reverse({first, second}, y, y + shift, {first + shift, second + shift});
    case Sweep::tangent: return block->tangent({first, second}, y, {first + shift, second + shift}, y + shift);
  }
}

}  // namespace tmbpy
