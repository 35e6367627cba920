// Chooses the order of elimination.
#pragma once

#include "core/linalg/elimination.hpp"

namespace tmbpy {

// Approximate, after Amestoy, Davis and Duff (1996).
std::vector<int> minimum_degree(const Adjacency& graph);

// Tries dearer methods only while the factor is costly enough to repay them.
Elimination choose_elimination(const Adjacency& graph);

}  // namespace tmbpy
