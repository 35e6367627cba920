// Chooses the order of elimination.
#pragma once

#include "core/linalg/elimination.hpp"

namespace tmbpy {

// Tries dearer methods only while the factor is costly enough to repay them.
Elimination choose_elimination(const Adjacency& graph);

}  // namespace tmbpy
