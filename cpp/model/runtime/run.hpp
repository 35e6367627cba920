// The run of a template that is under way. A lock admits one at a time to each library.
#pragma once

#include <cstdint>

#include "abi/model.hpp"

namespace tmbpy::model {

const abi::Host& current_host();
const abi::Run& current_run();
// These are there for a callback too, which has no host.
const abi::Services& services();

// Ends the run if the host has refused something.
void require(bool accepted);

// For where no exception may pass. It leaks the template's local variables, which is better than an abort.
[[noreturn]] void fail_without_unwinding(const char* message);

void seed_draws(std::uint64_t seed);
void release_objects();

}  // namespace tmbpy::model
