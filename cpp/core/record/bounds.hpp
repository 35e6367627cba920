// Stan's transforms between an interval and the whole line, as part of the tape.
#pragma once

#include "core/graph/graph.hpp"

namespace tmbpy {

struct Bounded {
  NodeId value, log_jacobian;
};

Bounded constrain(Graph& graph, NodeId free, double lower, double upper);
// A value on or beyond a bound is first moved inside.
double unconstrain(double value, double lower, double upper);

}  // namespace tmbpy
