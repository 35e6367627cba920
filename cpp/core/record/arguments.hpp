// What the user passes with a template, in plain values, so that it can be recorded again without Python.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/graph/graph.hpp"

namespace tmbpy {

using Shape = std::vector<std::int64_t>;

struct Array {
  std::vector<double> values;  // column-major
  Shape shape;
};

// An expression in one input. The last node is its result.
struct Formula {
  std::vector<Node> nodes;
};

template <class T>
using ByName = std::map<std::string, T>;

struct Arguments {
  ByName<Array> data, parameters, map, lower, upper;
  // Data that are not numbers, with what they are. That is an error only if the template reads them.
  ByName<std::string> unreadable;
  // Data that are the codes of numbered categories. Read as measurements, they would pass for those numbers.
  std::set<std::string> coded;
  // Unless this is given, the template's own marks count.
  std::optional<std::set<std::string>> random;
  // Fixed effects that join the inner problem: to be integrated out, as REML does, or only optimised there.
  std::set<std::string> integrated, profiled;

  // A posterior adds the priors, and makes each bounded parameter a function of an unbounded one, with its Jacobian.
  bool posterior = false;
  ByName<Formula> log_priors;  // of each element; they replace the template's priors of the same names
};

}  // namespace tmbpy
