// The tile loops store every intermediate value. Here each run of plain arithmetic becomes one loop of machine code,
// which keeps them in registers. It takes microseconds, so it pays even in a fit of a few milliseconds.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/run/tile.hpp"

namespace tmbpy::machine {

struct TileKernel {
  std::span<const TileInstruction> instructions;
  std::span<const Port> outputs;
  int uniform_count, operand_count;
};

struct FusedKernel {
  // The second also writes the outputs, which must be contiguous; their places follow the operands.
  std::vector<TileInstruction> computing, writing;
  // The loops hold only while these uniform operands are ordinary. Operand k needs its reciprocal in
  // scratch[uniform_count + k].
  std::vector<int> factors;
  std::shared_ptr<const void> code;
};

// Null where the system gives no executable memory.
std::shared_ptr<const FusedKernel> fuse(const TileKernel& kernel, int vector_width);

}  // namespace tmbpy::machine
