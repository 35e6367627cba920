// CppAD's operators write to the host's graph instead of a tape of their own: a variable's address is its node there.
#pragma once

#include <cstdint>

#include "tmbpy/scalar.hpp"

namespace tmbpy::model {

void start_tape();
void stop_tape();

std::int32_t node_of(const Taped& x);
Taped variable(std::int32_t node, double value);
// Passes on what the host returned for `count` new nodes, unless it failed or the run is to stop at one of them.
std::int32_t made(std::int32_t first, std::ptrdiff_t count = 1);

}  // namespace tmbpy::model
