// What a recording tells the host beyond its operations: the objective, priors and guards.
#pragma once

#include "tmbpy/scalar.hpp"

namespace tmbpy::model {

void start_recording();
void finish_recording(const Taped& objective);
void discard_recording();
void forget_bundles();

void add_log_prior(const Taped& log_density);

}  // namespace tmbpy::model
