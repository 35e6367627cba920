// What the user passes with a template, in plain values, so that it can be recorded again without Python.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/graph/graph.hpp"
#include "core/record/datum.hpp"

namespace tmbpy {

// An expression in one input. The last node is its result.
struct Formula {
  std::vector<Node> nodes;
};

struct Arguments {
  ByName<Datum> data;
  ByName<Array> parameters, map, lower, upper;
  // Data that are given among the parameters, so that they are inputs of the tape, but are neither fixed nor random.
  std::set<std::string> updatable;
  // Data among the parameters that are never missing where they are free. Templates take asDouble of each to test for
  // that, and its guard would break at every change, so it is dropped unless the number is seen to matter.
  std::string observation;
  // Unless this is given, the template's own marks count.
  std::optional<std::set<std::string>> random;
  // Fixed effects that join the inner problem: to be integrated out, as REML does, or only optimised there.
  std::set<std::string> integrated, profiled;
  // The datum at whose 0 the template returns its random effects' density alone, unnormalised. Empty if there is none.
  std::string normalize;

  // A posterior adds the priors, and makes each bounded parameter a function of an unbounded one, with its Jacobian.
  bool posterior = false;
  ByName<Formula> log_priors;  // of each element; they replace the template's priors of the same names
};

}  // namespace tmbpy
