// Chooses the whitening for sampling fixed and random effects together.
#pragma once

#include "core/objective/joint.hpp"
#include "core/sample/whitening.hpp"

namespace tmbpy {

// Spreads and bends are measured around the marginal's mode, and each is kept only if it makes the random effects
// clearly less dependent on the fixed ones. The result is the same on every run.
Whitening joint_whitening(const FixedMap& fixed_map, Laplace& marginal, Joint& joint);

}  // namespace tmbpy
