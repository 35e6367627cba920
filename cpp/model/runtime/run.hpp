// The run of a template that is under way. A lock admits one at a time to each library.
#pragma once

#include <cstdint>

#include "abi/model.hpp"

namespace tmbpy::model {

const abi::Host& current_host();
const abi::Run& current_run();

// Ends the run if the host has refused something.
void require(bool accepted);

void seed_draws(std::uint64_t seed);

}  // namespace tmbpy::model
