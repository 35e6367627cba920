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

// The line search judges the sum, so the gains of many effects can pay for one's leap into a region with no way back.
// Short steps prevent that, at the price of more of them.
enum class Pace { newton, short_steps };

// Moves the `random` inputs of `point` to a local minimum, by Newton's method with a line search.
// On success the current sweeps have that point as their latest, and its Hessian factorised.
Mode find_mode(Branches<LaplaceSweeps>& branches, const std::vector<int>& random, Vector& point,
               Pace pace = Pace::newton);

}  // namespace tmbpy
