// Records the template with CppAD and hands the tape to the host.
#pragma once

#include <cstdint>

#include "runtime/tape_reader.hpp"
#include "tmbpy/calls.hpp"

namespace tmbpy::model {

// The run fails at CppAD's operation `stop`, unless that is 0. Finishing gives the one for the run's `stop_at_node`.
void start_recording(std::size_t stop = 0);
std::size_t finish_recording(const Taped& objective);
void discard_recording();
void forget_bundles();

void add_log_prior(const Taped& log_density);

// Puts what CppAD has no operator for on its tape, with the values that its results have.
void record_extension(Extension kind, std::size_t number, Span<const Taped> arguments, const double* values,
                      Span<Taped> results);

// The tape's one independent variable.
const Taped& anchor();
// A variable that stands for a node which the host already has.
Taped host_variable(std::int32_t node, double value);

}  // namespace tmbpy::model
