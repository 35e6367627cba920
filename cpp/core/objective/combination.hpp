// A weighted sum of elements of the quantities, with its gradient in every input.
#pragma once

#include "core/objective/joint.hpp"

namespace tmbpy {

class Combination {
 public:
  Combination(std::shared_ptr<const Problem> problem, const std::vector<int>& elements,
              const std::vector<double>& weights);

  bool needs_random_effects() const { return needs_random_effects_; }
  std::pair<double, Vector> value_and_gradient(const Point& point);

 private:
  Branches<JointSweeps> branches_;
  bool needs_random_effects_;
};

}  // namespace tmbpy
