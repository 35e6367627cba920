// The multinomial No-U-Turn sampler (Betancourt, 2017) with Stan's extra checks between subtrees, and a unit metric.
#pragma once

#include <functional>
#include <vector>

#include "core/sample/random.hpp"

namespace tmbpy {

// The negative log density, and its gradient. A value that is not finite marks a point outside the support.
using Potential = std::function<double(const Vector& position, Vector& gradient)>;

struct State {
  Vector position, gradient;
  double potential = 0;
};

struct Transition {
  double acceptance_rate = 0, energy = 0;
  int depth = 0, steps = 0;
  bool diverged = false;
};

class Nuts {
 public:
  Nuts(int size, int max_depth);

  Transition transition(const Potential& potential, State& state, double step_size, Random& random);
  // Doubles or halves the step until a single one is accepted about 80% of the time.
  double find_step_size(const Potential& potential, const State& state, double step_size, Random& random);

 private:
  // `first` and `last` are in the order in which the states were reached.
  struct Tree {
    Vector first_momentum, last_momentum, momentum_sum;
    State proposal;
    double proposal_energy = 0, log_weight = 0;
  };

  struct End {
    State state;
    Vector momentum;

    double energy() const { return state.potential + 0.5 * momentum.squaredNorm(); }
    void leapfrog(const Potential& potential, double step);
  };

  struct Walk;

  bool build(int depth, Tree& tree, Walk& walk);
  static bool merge(Tree& earlier, Tree& later, bool favour_later, Random& random);

  int max_depth_;
  End ends_[2];
  Tree whole_, extension_;
  std::vector<Tree> halves_;  // by depth
};

}  // namespace tmbpy
