#include "core/sample/chain.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

namespace tmbpy {

Chain::Chain(const Objective& objective, Whitening whitening, const Vector& start, const ChainOptions& options,
             const std::vector<std::uint32_t>& seed)
    : objective_(objective.clone()),
      whitening_(std::move(whitening)),
      options_(options),
      random_(seed),
      nuts_(objective.size(), options.max_depth),
      potential_([this](const Vector& position, Vector& gradient) { return potential(position, gradient); }),
      scales_(Vector::Ones(objective.size())),
      gradient_(objective.size()),
      step_adapter_(step_size_, options.target_acceptance),
      windows_(options.trusts_whitening ? window_boundaries(options.warmup, 20, 40, 60)
                                        : window_boundaries(options.warmup, 75, 25, 50)),
      positions_(objective.size()),
      gradients_(objective.size()) {
  state_.position = whitening_.invert(start);
}

// Sets point_, and returns the log Jacobian there.
double Chain::move_to(const Vector& position) {
  scaled_ = scales_.cwiseProduct(position);
  return whitening_.apply(scaled_, point_);
}

double Chain::potential(const Vector& position, Vector& gradient) {
  const double log_jacobian = move_to(position);
  const double value = stopped_ ? NAN : objective_->value_and_gradient(point_, gradient_);
  whitening_.pull_back(gradient_, gradient);
  gradient.array() *= scales_.array();
  return value - log_jacobian;
}

std::vector<Draw> Chain::advance(double seconds) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + std::chrono::duration<double>(seconds);
  if (iteration_ == 0) restart_step_size();
  std::vector<Draw> draws;
  while (!finished()) {
    Transition transition = nuts_.transition(potential_, state_, step_size_, random_);
    if (stopped_) break;
    if (++iteration_ <= options_.warmup) {
      adapt(transition);
    } else {
      diverged_ |= transition.diverged;
      if ((iteration_ - options_.warmup) % options_.thin == 0) {
        transition.diverged = std::exchange(diverged_, false);
        const double log_density = -state_.potential - move_to(state_.position);
        draws.push_back({point_, log_density, step_size_, transition});
      }
    }
    if (Clock::now() > deadline) break;
  }
  return draws;
}

void Chain::adapt(const Transition& transition) {
  step_size_ = step_adapter_.update(transition.acceptance_rate);
  if (!windows_.empty() && iteration_ > windows_.front() && iteration_ <= windows_.back()) {
    positions_.add(state_.position);
    gradients_.add(state_.gradient);
    if (std::ranges::binary_search(windows_, iteration_)) rescale();
  }
  if (iteration_ == options_.warmup) step_size_ = step_adapter_.settled_step_size();
}

void Chain::rescale() {
  Eigen::ArrayXd factors;
  if (options_.trusts_whitening) {
    // The scales that minimise the Fisher divergence (Seyboldt, Carlson and Carpenter). For a Gaussian they are exact
    // after a few draws, so a short window adds no noise where the whitening was right.
    factors = (positions_.variance() / gradients_.variance()).sqrt().sqrt();
  } else {
    const double weight = positions_.count() / (positions_.count() + 5.0);  // Stan's shrinkage
    factors = (weight * positions_.variance() + (1 - weight) * 1e-3 / scales_.array().square()).sqrt();
  }
  factors = (factors.isFinite() && factors > 0).select(factors, 1);
  if (iteration_ == windows_.back() && (factors > 1.5 || factors < 1 / 1.5).any()) add_window();
  scales_.array() *= factors;
  state_.position.array() /= factors;
  positions_ = gradients_ = WelfordVariance(objective_->size());
  restart_step_size();
}

void Chain::add_window() {
  const int length = std::min(2 * positions_.count(), options_.longest_warmup - options_.warmup);
  if (length < positions_.count()) return;
  windows_.push_back(windows_.back() + length);
  options_.warmup += length;
}

void Chain::restart_step_size() {
  state_.potential = potential(state_.position, state_.gradient);
  step_size_ = nuts_.find_step_size(potential_, state_, step_size_, random_);
  step_adapter_ = StepSizeAdapter(step_size_, options_.target_acceptance);
}

}  // namespace tmbpy
