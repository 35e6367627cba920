// One Markov chain, advanced in slices of time so that its caller can show progress and share out the cores.
// The draws do not depend on where the slices end.
#pragma once

#include <atomic>

#include "core/objective/objective.hpp"
#include "core/sample/adaptation.hpp"
#include "core/sample/nuts.hpp"
#include "core/sample/whitening.hpp"

namespace tmbpy {

struct ChainOptions {
  int warmup = 1000, draws = 1000, thin = 1, max_depth = 10;
  double target_acceptance = 0.8;
  // Whether the whitening is nearly right, so that warm-up has only to correct its scales.
  bool trusts_whitening = false;
  // While those corrections stay large, warm-up adds windows, up to this length.
  int longest_warmup = 0;
};

// A kept draw. `transition.diverged` covers the iterations that were thinned away before it, too.
struct Draw {
  Vector point;
  double log_density, step_size;
  Transition transition;
};

class Chain {
 public:
  // The objective must be finite at `start`.
  Chain(const Objective& objective, Whitening whitening, const Vector& start, const ChainOptions& options,
        const std::vector<std::uint32_t>& seed);

  std::vector<Draw> advance(double seconds);
  // Any thread may call this; the chain then ends within one gradient.
  void stop() { stopped_ = true; }

  int iteration() const { return iteration_; }
  int warmup() const { return options_.warmup; }
  bool finished() const { return stopped_ || iteration_ == options_.warmup + options_.draws * options_.thin; }

 private:
  double move_to(const Vector& position);
  double potential(const Vector& position, Vector& gradient);
  void adapt(const Transition& transition);
  void rescale();
  void add_window();
  void restart_step_size();

  std::unique_ptr<Objective> objective_;
  Whitening whitening_;
  ChainOptions options_;
  Random random_;
  Nuts nuts_;
  Potential potential_;

  // The objective's argument is whitening_(scales_ * position).
  Vector scales_, scaled_, point_, gradient_;
  State state_;
  double step_size_ = 1;
  int iteration_ = 0;
  bool diverged_ = false;
  std::atomic<bool> stopped_ = false;

  StepSizeAdapter step_adapter_;
  std::vector<int> windows_;
  WelfordVariance positions_, gradients_;
};

}  // namespace tmbpy
