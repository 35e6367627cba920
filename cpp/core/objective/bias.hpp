// The epsilon method (Thorson and Kristensen, 2016). With epsilon times a quantity added to the joint objective, the
// marginal's derivative in epsilon at zero is that quantity's mean over the random effects, given the data.
//
// A nonlinear function of a wide sum would make that Hessian dense. So the sum is corrected instead, and the result
// follows by the chain rule: y = f(x) shifts by f'(x) shift(x) + Cov(f'(x), x) / 2.
#pragma once

#include "core/objective/objective.hpp"

namespace tmbpy {

// Of the chosen elements of the quantities. The point is complete, with the random effects at their mode.
Vector bias_corrected(const Problem& problem, const Point& point, const std::vector<int>& elements);

}  // namespace tmbpy
