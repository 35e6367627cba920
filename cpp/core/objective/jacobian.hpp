// A dense Jacobian of a program, by one reverse sweep for each result.
#pragma once

#include <span>
#include <vector>

#include "core/linalg/dense.hpp"
#include "core/run/executable.hpp"

namespace tmbpy {

// Column j has the derivatives of `results[j]` in the `inputs`. `values` has every slot of the program, with what it
// reads.
Matrix transposed_jacobian(const Program& program, std::span<const double> values, const std::vector<Slot>& results,
                           const std::vector<Slot>& inputs);

}  // namespace tmbpy
