// What warm-up learns: the step size, and a scale for each coordinate.
#pragma once

#include <vector>

#include "core/linalg/dense.hpp"

namespace tmbpy {

// Nesterov's dual averaging (Hoffman and Gelman, 2014), with Stan's constants.
class StepSizeAdapter {
 public:
  StepSizeAdapter(double step_size, double target_acceptance);

  // Returns the step size to try next.
  double update(double acceptance_rate);
  double settled_step_size() const;

 private:
  double target_, centre_, mean_error_ = 0, mean_log_step_;
  int count_ = 0;
};

// Scales are estimated anew in each window: iterations [starts[k], starts[k + 1]).
std::vector<int> window_boundaries(int warmup, int lead_in, int first_window, int lead_out);

class WelfordVariance {
 public:
  explicit WelfordVariance(int size) : mean_(Vector::Zero(size)), squares_(Vector::Zero(size)) {}

  void add(const Vector& x);
  int count() const { return count_; }
  Eigen::ArrayXd variance() const { return squares_ / (count_ - 1); }

 private:
  Eigen::ArrayXd mean_, squares_;
  int count_ = 0;
};

}  // namespace tmbpy
