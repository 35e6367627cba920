// A dense Jacobian of a program, by one reverse sweep for each result.
#pragma once

#include <vector>

#include "core/linalg/dense.hpp"
#include "core/run/executable.hpp"

namespace tmbpy {

// Column j has the derivatives of `results[j]` in the `inputs`. `memory` has what the program reads, in its first
// `slot_count` slots.
Matrix transposed_jacobian(const Program& program, Slot slot_count, Memory memory, const std::vector<Slot>& results,
                           const std::vector<Slot>& inputs);

}  // namespace tmbpy
