// A recursion runs its batches in many narrow steps, but much of what they write feeds nothing until the recursion is
// over: the derivatives in the parameters that every step shares, for instance. That part can run as one wide step.
#pragma once

#include <optional>

#include "core/program/program.hpp"

namespace tmbpy {

// Splitting a batch repeats the work that its outputs share, so that is done only for steps too narrow for tiles.
// Empty if there is nothing to defer.
std::optional<Program> defer_outputs(const Program& program, Slot slot_count);

}  // namespace tmbpy
