// Writes the joint objective as a sum over blocks of random effects, each of which is independent of the others.
#pragma once

#include "core/record/tape.hpp"

namespace tmbpy {

// By random effect. Blocks are numbered in the order of their first effects.
std::vector<int> find_blocks(const Tape& tape, const std::vector<int>& random);

// Adds each block's part of the objective to the graph. What depends on no random effect may be left out.
// `blocks` are those of find_blocks, or unions of them.
std::vector<NodeId> add_block_sums(Tape& tape, const std::vector<int>& random, const std::vector<int>& blocks);

}  // namespace tmbpy
