// Looks for a lower inner mode than the one that Newton's method happened to reach. Finding none proves nothing.
#pragma once

#include <optional>

#include "core/objective/mode.hpp"

namespace tmbpy {

// `point` must be the sweeps' latest, and a mode. Returns a complete point where the joint objective is clearly lower.
std::optional<Vector> challenge_mode(Branches<LaplaceSweeps>& branches, const std::vector<int>& random,
                                     const Vector& point, const Vector& start);

}  // namespace tmbpy
