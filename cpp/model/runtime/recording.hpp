// Records the template with CppAD and hands the tape to the host.
#pragma once

#include <cstdint>

#include "tmbpy/scalar.hpp"

namespace tmbpy::model {

void start_recording();
void finish_recording(const Taped& objective);
void discard_recording();

void add_log_prior(const Taped& log_density);

// A variable that stands for a node which the host already has.
Taped host_variable(std::int32_t node, double value);

// The value, with no guard left on the tape.
inline double peek(const Taped& x) { return CppAD::Value<double>(x); }
inline double peek(double x) { return x; }

}  // namespace tmbpy::model
