// The parameters and ADREPORTs, flattened in the tape's order: their values, and what the delta method needs.
#pragma once

#include "core/objective/laplace.hpp"

namespace tmbpy {

// A quantity's variance is conditional_variance + slopes * Cov(fixed effects) * slopes'.
struct Linearisation {
  Vector values;
  Matrix slopes;  // in the fixed effects, with the random effects following their mode
  Vector conditional_variances;
};

// Without `conditional`, every parameter is a fixed effect.
Linearisation linearise(const Problem& problem, const Point& point, const ConditionalGaussian* conditional);

// Of the chosen elements, given the fixed effects.
Matrix conditional_covariance(const Problem& problem, const Point& point, const SparseCholesky& precision,
                              const std::vector<int>& elements);

// Evaluates the quantities at many points.
class Quantities {
 public:
  explicit Quantities(std::shared_ptr<const Problem> problem) : branches_(std::move(problem)) {}

  int size() const { return branches_.current().size; }
  void evaluate(const Point& point, Eigen::Ref<Vector> values);

 private:
  struct Sweeps {
    explicit Sweeps(std::shared_ptr<const Tape> recorded);

    const Tape& tape() const { return *own_tape; }
    bool guards_hold() const { return memory[first_output + size] == 0; }

    std::shared_ptr<const Tape> own_tape;
    std::shared_ptr<const Executable> program;
    Memory memory;
    Slot first_output;
    int size;
  };

  Branches<Sweeps> branches_;
};

}  // namespace tmbpy
