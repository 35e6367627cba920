// Steps too narrow for vector instructions, as in a recursion, are unrolled into one flat stream of scalar
// instructions that address the work array directly.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/program/program.hpp"

namespace tmbpy {

struct ScalarInstruction {
  // `other` evaluates `op`, and those after it accumulate into `to`. A recursion mostly waits for its own results to
  // come back from memory, so each code has a twin that starts from the previous result, in a register.
  enum class Code : std::uint8_t {
    add,
    add_to_latest,
    sub,
    sub_to_latest,
    mul,
    mul_to_latest,
    mulz,
    mulz_to_latest,
    div,
    div_to_latest,
    other,
    other_to_latest,
    add_mul,
    add_mul_to_latest,
    sub_mul,
    sub_mul_to_latest,
    add_mulz,
    add_mulz_to_latest,
    sub_mulz,
    sub_mulz_to_latest
  };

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
  Slot latest = -1;  // what the previous instruction of this run writes

  void add(ScalarInstruction instruction);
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
