// Where an evaluation's time goes, by the engine's own counts. Costs are in rough nanoseconds.
#pragma once

#include <string>
#include <vector>

#include "core/record/problem.hpp"

namespace tmbpy {

// A kernel or a block operator, as the template's value needs it.
struct Work {
  std::string formula;
  int count = 0, steps = 0;  // of evaluations, and of the rounds that they must be done in
  double cost = 0;
  bool inner = false;  // whether it is redone as the random effects move
};

struct Workload {
  int operations = 0;
  std::vector<Work> parts;
  double setup_cost = 0, gradient_cost = 0, hessian_cost = 0, factor_cost = 0;
  // Of the Hessian in the random effects: the nonzeros in each row, and in its factor.
  std::vector<int> row_sizes;
  std::size_t factor_size = 0;
  int wide_sums = 0;  // which are kept apart from those
};

Workload workload(const Problem& problem);

}  // namespace tmbpy
