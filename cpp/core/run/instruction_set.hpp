// Picks the vector instructions at run time, so that one binary serves every processor of its family.
#pragma once

#include <string>
#include <vector>

#include "core/run/tile.hpp"

namespace tmbpy {

struct InstructionSet {
  std::string name;
  TileRunner run_tiles;
  int machine_width = 0;  // the doubles in a vector, if kernels can be compiled to machine code
};

// Those that this processor has, fastest first.
const std::vector<InstructionSet>& instruction_sets();

// The fastest, unless the environment variable TMBPY_INSTRUCTION_SET names another.
const InstructionSet& chosen_instruction_set();

}  // namespace tmbpy
