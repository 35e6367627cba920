// Steps too narrow for vector instructions, as in a recursion, are unrolled into one flat stream of scalar
// instructions that address the work array directly.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/program/program.hpp"

namespace tmbpy {

struct ScalarInstruction {
  // `other` evaluates `op`; the last four accumulate into `to`.
  enum class Code : std::uint8_t { add, sub, mul, mulz, div, other, add_mul, sub_mul, add_mulz, sub_mulz };

  Code code;
  Op op;
  Slot to, a, b;
};

void run_stream(std::span<const ScalarInstruction> instructions, double* work);

struct Literal {
  Slot slot;
  double value;
};

// The stream keeps its constants and temporaries in the work array, in slots that it takes from `slot_count`.
struct StreamBuilder {
  Slot& slot_count;
  std::vector<ScalarInstruction>& instructions;
  std::vector<Literal>& literals;

  Slot add_literal(double value);
};

// One batch's instructions for a single lane, to be copied for each.
class LaneCode {
 public:
  LaneCode(const Batch& batch, StreamBuilder& stream);

  std::size_t size() const { return instructions_.size(); }
  void unroll(const Step& step, StreamBuilder& stream);

 private:
  const Batch& batch_;
  // Operands are positions in `slots_`: the kernel's nodes, then the output columns, then the factors.
  std::vector<ScalarInstruction> instructions_;
  std::vector<Slot> slots_;
  std::vector<int> output_positions_;
};

}  // namespace tmbpy
