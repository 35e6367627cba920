// The Laplace approximation's error to the next order, cheaply enough to follow every fit.
//
// In whitened coordinates f = |z|^2/2 + c(z) + q(z) + ..., with c cubic and q quartic, and the exact log likelihood
// exceeds the approximate one by about E[c^2]/2 - E[q]. Hermite's expansion gives E[c^2] from c's gradient, whose many
// coordinates average out the noise of a few draws.
#pragma once

#include "core/objective/mode.hpp"

namespace tmbpy {

// `point` must be the sweeps' latest, and a mode. Each of the two or more columns of white noise costs two gradients.
double expand_error(Branches<LaplaceSweeps>& branches, const std::vector<int>& random, const Vector& point,
                    const Matrix& noise);

}  // namespace tmbpy
