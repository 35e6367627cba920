// Wide steps run tile by tile: each instruction loops over a few hundred lanes, which stay in the first-level cache.
// These are plain structs, because they cross into code that is compiled for other instruction sets.
#pragma once

#include <cfloat>
#include <cstdint>

#include "abi/operators.hpp"
#include "core/program/index.hpp"

namespace tmbpy {

// Machine code for a run of instructions. It gets the number of lanes both in bytes and as a double.
using TileLoop = void (*)(const double** operands, double* scratch, std::int64_t bytes, double lanes);

// Operands are numbered. Operand k is uniform, and then lives in scratch[k], or has a value for each lane.
struct TileInstruction {
  enum class Form : std::uint8_t {
    plain,  // op(a, b)
    plus,   // a * b + c, where op is the kind of product
    minus,  // c - a * b
    broadcast,
    loop,
  };

  Form form;
  Op op;
  std::uint8_t uniform;  // a bit for each of a, b and c
  int to, a, b, c;
  int offset;  // of the result in the scratch space
  TileLoop loop = nullptr;
};

// Multiplying by such a number, or by its reciprocal, needs no care.
[[gnu::always_inline]] inline bool is_ordinary(double x) {
  return __builtin_fabs(x) >= 4 * DBL_MIN && __builtin_fabs(x) <= DBL_MAX / 4;
}

// A column, as one step sees it.
struct Port {
  Pattern pattern;
  bool sole_writer;
  bool shares_edges;  // with another thread, so that a write must not even restore the slots beyond it
  std::uint8_t cycle;
  int operand;
  int offset;  // of an input that has to be gathered, in the scratch space
  Slot base;   // lane i uses slot base, base + i or base + slots[i]
  const Slot* slots;
  const int* segment_ends;  // from the segment that holds the step's first lane
  const double* data;       // in place of the work array
  double factor;
};

struct TileJob {
  const TileInstruction* instructions;
  const Port *inputs, *outputs;
  int instruction_count, input_count, output_count;
  int begin, end, tile;
  int first_target;  // if the instructions write the outputs themselves, the operand with the first one's place; or -1
};

struct TileMemory {
  double* work;
  double* scratch;
  const double** operands;
  int* cursors;  // one for each port
};

using TileRunner = void (*)(const TileJob&, const TileMemory&);

}  // namespace tmbpy
