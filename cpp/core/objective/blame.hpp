// Traces a value that is not finite back to the operation that made it.
#pragma once

#include "core/objective/objective.hpp"

namespace tmbpy {

// Throws an error that has the operation and the template's line. Returns if the objective is finite at the point.
void blame_operation(const Problem& problem, const Point& point);

}  // namespace tmbpy
