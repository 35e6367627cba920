// Translates CppAD's graph of a tape into the host's operators.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tmbpy/scalar.hpp"

namespace tmbpy::model {

// What an atomic call on CppAD's tape stands for. Its id is a number times `extension_kinds`, plus this.
enum class Extension : std::size_t {
  operation,  // the number is an Op
  host_node,  // one that the host already has
  bundle,     // the result stands for the arguments after the first
  block,      // the host's number for it; the arguments are bundles
};
inline constexpr std::size_t extension_kinds = 4;

struct SentTape {
  std::vector<std::int32_t> nodes;  // the host's, for each of the tape's results
  std::size_t stop;                 // CppAD's index of the operation that made the run's `stop_at_node`, or 0
};

SentTape send_tape(const CppAD::cpp_graph& tape);

}  // namespace tmbpy::model
