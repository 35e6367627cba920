// The joint objective block by block, so that one sweep serves a separate integral over each block of random effects.
#pragma once

#include "core/objective/branches.hpp"
#include "core/objective/objective.hpp"
#include "core/run/executable.hpp"

namespace tmbpy {

// A template that branches on its parameters counts as one block, since another branch could join any two.
class Blocks {
 public:
  explicit Blocks(std::shared_ptr<const Problem> problem, bool with_gradient = false);

  int count() const { return branches_.current().count; }
  const std::vector<int>& of_effects() const { return of_effects_; }

  // Each block's part, up to a function of the fixed effects, at a complete point with its random effects shifted.
  Eigen::Map<const Vector> values(const Point& point, const Point& shift);
  // Of the latest values' weighted sum, in every input.
  Eigen::Map<const Vector> gradient(const Vector& weights);

 private:
  struct Sweeps {
    Sweeps(std::shared_ptr<const Tape> recorded, const std::vector<int>& random, const std::vector<int>& blocks,
           bool with_gradient);

    const Tape& tape() const { return *own_tape; }
    bool guards_hold() const { return memory[first_output + count] == 0; }

    std::shared_ptr<const Tape> own_tape;
    std::shared_ptr<const Executable> setup, forward, backward;
    Memory memory;
    Vector set_up_at;
    Slot first_output, adjoint_shift;
    int count;
  };

  std::vector<int> random_, of_effects_;
  Branches<Sweeps> branches_;
  Vector shifted_;
};

}  // namespace tmbpy
