// Chooses the whitening for sampling fixed and random effects together.
#pragma once

#include "core/objective/joint.hpp"
#include "core/sample/whitening.hpp"

namespace tmbpy {

// The maps worth trying, cheapest first: the best expansion, as judged at trial points that are the same on every run,
// and then the exact map. The marginal must be anchored.
std::vector<Whitening> joint_whitenings(const FixedMap& fixed_map, Laplace& marginal, Joint& joint);

}  // namespace tmbpy
