#pragma once

#include "core/graph/graph.hpp"

namespace tmbpy {

// An output's sign and constant factor cost nothing if they are applied as it is written.
struct ScaledOutput {
  NodeId node;
  double factor = 1;

  ScaledOutput(const Graph& kernel, NodeId output) : node(output) {
    const auto [op, a, b] = kernel[output];
    if (op != Op::neg && (op != Op::mul || !kernel.is_constant(b))) return;
    node = a;
    factor = op == Op::neg ? -1 : kernel.value(b);
  }
};

}  // namespace tmbpy
