#pragma once

#include "core/graph/block_operator.hpp"

namespace tmbpy {

// A scalar whose gradient comes cheaply with its value. It follows the value among the results, where the
// sweeps find it.
class WithGradient : public BlockOperator {
 public:
  WithGradient(int size, double nanoseconds) : BlockOperator({size, 0}, 1 + size, nanoseconds) {}

  void reverse(Operands, const double* y, const double* dy, std::array<double*, 2> dx) const final {
    for (int i = 0; i < operand_sizes[0]; i++) dx[0][i] += mulz(*dy, y[1 + i]);
  }

  void tangent(Operands, const double* y, Operands dx, double* dy) const final {
    for (int i = 0; i < operand_sizes[0]; i++) *dy += mulz(dx[0][i], y[1 + i]);
  }
};

}  // namespace tmbpy
