// An operation on whole arrays. It has first derivatives of its own; for higher ones it is expanded into scalars.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/graph/recorded.hpp"

namespace tmbpy {

class BlockOperator {
 public:
  using Operands = std::array<const double*, 2>;
  using Symbols = std::vector<Recorded>;

  BlockOperator(std::array<int, 2> operands, int results, double nanoseconds)
      : operand_sizes(operands), result_size(results), cost(nanoseconds) {}
  virtual ~BlockOperator() = default;

  virtual std::string name() const = 0;
  virtual void value(Operands x, double* y) const = 0;
  // These add to their last argument, and are each other's transpose.
  virtual void reverse(Operands /*x*/, const double* /*y*/, const double* /*dy*/, std::array<double*, 2> /*dx*/) const {
  }
  virtual void tangent(Operands /*x*/, const double* /*y*/, Operands /*dx*/, double* /*dy*/) const {}
  // The results that a template can read, right to third order. Empty if the operator has no derivatives at all.
  virtual Symbols expand(Graph&, std::array<Symbols, 2> /*x*/) const { return {}; }
  // A template's own functions run under its lock, where more threads would only queue.
  virtual bool runs_alone() const { return false; }
  // Whether the expansion is no larger than the operands are.
  virtual bool expands_cheaply() const { return false; }

  // If y = Z x for a constant Z, then Z, and the operator from w to the lower triangle of Z' diag(w) Z. The first
  // derivatives of such a call are exact at every order, so it needs no expansion.
  struct LinearMap {
    const double* matrix;
    std::shared_ptr<const BlockOperator> gram;
  };
  virtual std::optional<LinearMap> linear_map() const { return {}; }

  const std::array<int, 2> operand_sizes;
  const int result_size;
  const double cost;  // rough, and counted
};

}  // namespace tmbpy
