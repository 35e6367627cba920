#include "core/sample/adaptation.hpp"

#include <cmath>

namespace tmbpy {

StepSizeAdapter::StepSizeAdapter(double step_size, double target_acceptance)
    : target_(target_acceptance), centre_(std::log(10 * step_size)), mean_log_step_(std::log(step_size)) {}

double StepSizeAdapter::update(double acceptance_rate) {
  constexpr double shrinkage = 0.05, delay = 10, decay = 0.75;
  count_++;
  mean_error_ += (target_ - acceptance_rate - mean_error_) / (count_ + delay);
  const double log_step = centre_ - mean_error_ * std::sqrt(count_) / shrinkage;
  mean_log_step_ += (log_step - mean_log_step_) * std::pow(count_, -decay);
  return std::exp(log_step);
}

double StepSizeAdapter::settled_step_size() const { return std::exp(mean_log_step_); }

// Each window is twice as long as the one before, and the last takes what the next could not fill.
std::vector<int> window_boundaries(int warmup, int lead_in, int first_window, int lead_out) {
  if (warmup < 20) return {};
  if (lead_in + first_window + lead_out > warmup) return {warmup * 15 / 100, warmup - warmup / 10};
  std::vector<int> boundaries{lead_in};
  const int end = warmup - lead_out;
  for (long length = first_window; boundaries.back() + 3 * length <= end; length *= 2)
    boundaries.push_back(boundaries.back() + static_cast<int>(length));
  boundaries.push_back(end);
  return boundaries;
}

void WelfordVariance::add(const Vector& x) {
  const Eigen::ArrayXd offset = x.array() - mean_;
  mean_ += offset / ++count_;
  squares_ += offset * (x.array() - mean_);
}

}  // namespace tmbpy
