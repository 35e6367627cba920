// The Hessian of a model that falls into small independent blocks, such as one differential equation for each subject.
// One reverse sweep of the gradient gives a column of every block, however deep the recursions inside them are.
#pragma once

#include <vector>

#include "core/program/derive.hpp"

namespace tmbpy {

class Colouring {
 public:
  explicit Colouring(const Cut& cut);

  // What the sweeps would cost, given the reverse half of the gradient, in products of edge pushing.
  double cost(const Program& gradient) const;
  std::size_t largest_block() const { return colours_; }
  Derivatives with_hessian(Derivatives gradient) const;

 private:
  std::vector<std::vector<Slot>> blocks_;  // of varying inputs; an input's colour is its position
  std::size_t colours_ = 0;
};

}  // namespace tmbpy
