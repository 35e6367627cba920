// Translates CppAD's graph of a tape into the host's operators.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tmbpy/scalar.hpp"

namespace tmbpy::model {

// An atomic call's id below this is an Op; from here on it numbers a node that the host already has.
inline constexpr std::size_t first_host_node_call = 256;

// Returns the host's node for each of the tape's results.
std::vector<std::int32_t> send_tape(const CppAD::cpp_graph& tape);

}  // namespace tmbpy::model
