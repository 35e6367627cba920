// A model that cannot be evaluated at all. A bad point is no error: it gives a value that is not finite.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace tmbpy {

struct Error : std::runtime_error {
  enum class Kind { input, template_run, too_large };

  Error(Kind what_kind, const std::string& message) : std::runtime_error(message), kind(what_kind) {}

  Kind kind;
  // An input that was not found, and those that were given, so that the nearest can be suggested.
  std::string missing;
  std::vector<std::string> given;
  // The template's library and the stack inside it, from which Python finds the line.
  std::string library;
  std::vector<std::uint64_t> frames;
};

}  // namespace tmbpy
