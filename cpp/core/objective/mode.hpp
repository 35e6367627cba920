// The inner problem: minimising the joint objective over the random effects.
#pragma once

#include "core/objective/branches.hpp"
#include "core/objective/laplace_sweeps.hpp"

namespace tmbpy {

enum class ModeStatus { converged, not_finite, not_positive_definite, flat, stalled, out_of_iterations };

struct Mode {
  ModeStatus status = ModeStatus::converged;
  int culprit = -1;  // the input most at fault, if there is one
};

// Moves the `random` inputs of `point` to a local minimum, by Newton's method with a line search.
// On success the current sweeps have that point as their latest, and its Hessian factorised.
Mode find_mode(Branches<LaplaceSweeps>& branches, const std::vector<int>& random, Vector& point);

}  // namespace tmbpy
