// Puts each family's cells in the order in which they become lanes, and so slots.
#pragma once

#include <vector>

#include "core/program/families.hpp"
#include "core/program/program.hpp"

namespace tmbpy {

// By level. Where recursions run side by side, as one for each subject, the cells of a level are also put in the order
// in which the next step reads them. Its columns are then contiguous, however the recursions' lengths differ.
void order_lanes(std::vector<Family>& families, NodeId node_count);

// A step for each level of an ordered family.
std::vector<Step> steps_of(const Family& family, int batch);

}  // namespace tmbpy
