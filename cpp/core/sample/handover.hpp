// Hands a posterior to another process of the same build, through a temporary file.
#pragma once

#include <memory>
#include <string>

#include "core/objective/objective.hpp"

namespace tmbpy {

// With `laplace` the random effects are integrated out, starting from the anchor if there is one.
void write_handover(const std::string& path, const Problem& problem, bool laplace, const std::vector<double>& anchor);
std::unique_ptr<Objective> read_handover(const std::string& path);

}  // namespace tmbpy
