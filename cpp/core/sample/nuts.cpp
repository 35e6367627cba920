#include "core/sample/nuts.hpp"

#include <cmath>

namespace tmbpy {
namespace {

constexpr double divergent_energy_error = 1000;

}  // namespace

struct Nuts::Walk {
  const Potential& potential;
  Random& random;
  End* end;
  double step, start_energy;
  Transition statistics;
};

Nuts::Nuts(int size, int max_depth) : max_depth_(max_depth), halves_(max_depth) { ends_[0].momentum.resize(size); }

void Nuts::End::leapfrog(const Potential& potential, double step) {
  momentum -= 0.5 * step * state.gradient;
  state.position += step * momentum;
  state.potential = potential(state.position, state.gradient);
  momentum -= 0.5 * step * state.gradient;
}

Transition Nuts::transition(const Potential& potential, State& state, double step_size, Random& random) {
  ends_[0].state = whole_.proposal = state;
  random.fill_normal(ends_[0].momentum);
  ends_[1] = ends_[0];
  whole_.first_momentum = whole_.last_momentum = whole_.momentum_sum = ends_[0].momentum;
  whole_.proposal_energy = ends_[0].energy();
  whole_.log_weight = 0;

  Walk walk{potential, random, &ends_[0], step_size, whole_.proposal_energy, {}};
  while (walk.statistics.depth < max_depth_) {
    if (random.uniform() < 0.5) {
      walk.end = walk.end == &ends_[0] ? &ends_[1] : &ends_[0];
      walk.step = -walk.step;
      whole_.first_momentum.swap(whole_.last_momentum);
    }
    if (!build(walk.statistics.depth, extension_, walk)) break;
    walk.statistics.depth++;
    if (!merge(whole_, extension_, /*favour_later=*/true, random)) break;
  }
  std::swap(state, whole_.proposal);
  walk.statistics.energy = whole_.proposal_energy;
  walk.statistics.acceptance_rate /= walk.statistics.steps;
  return walk.statistics;
}

// Returns false if the tree diverges or turns back.
bool Nuts::build(int depth, Tree& tree, Walk& walk) {
  if (depth > 0) {
    Tree& later = halves_[depth];
    return build(depth - 1, tree, walk) && build(depth - 1, later, walk) && merge(tree, later, false, walk.random);
  }
  End& end = *walk.end;
  end.leapfrog(walk.potential, walk.step);
  walk.statistics.steps++;
  tree.proposal_energy = end.energy();
  tree.log_weight = walk.start_energy - tree.proposal_energy;
  if (!std::isfinite(tree.log_weight) || tree.log_weight < -divergent_energy_error) {
    walk.statistics.diverged = true;
    return false;
  }
  walk.statistics.acceptance_rate += std::exp(std::min(0.0, tree.log_weight));
  tree.proposal = end.state;
  tree.first_momentum = tree.last_momentum = tree.momentum_sum = end.momentum;
  return true;
}

// Joins `later` onto `earlier`, and returns false if the result has made a U-turn.
bool Nuts::merge(Tree& earlier, Tree& later, bool favour_later, Random& random) {
  const double gap = later.log_weight - earlier.log_weight, smaller_share = std::exp(-std::abs(gap));
  const double odds = gap > 0 ? 1 / smaller_share : smaller_share;
  if (random.uniform() < (favour_later ? odds : 1 / (1 + 1 / odds))) {
    std::swap(earlier.proposal, later.proposal);
    earlier.proposal_energy = later.proposal_energy;
  }
  earlier.log_weight += std::max(gap, 0.0) + std::log1p(smaller_share);

  const auto goes_on = [](const auto& sum, const Vector& first, const Vector& last) {
    return sum.dot(first) > 0 && sum.dot(last) > 0;
  };
  const bool across =
      goes_on(earlier.momentum_sum + later.first_momentum, earlier.first_momentum, later.first_momentum) &&
      goes_on(later.momentum_sum + earlier.last_momentum, earlier.last_momentum, later.last_momentum);
  earlier.momentum_sum += later.momentum_sum;
  earlier.last_momentum.swap(later.last_momentum);
  return across && goes_on(earlier.momentum_sum, earlier.first_momentum, earlier.last_momentum);
}

double Nuts::find_step_size(const Potential& potential, const State& state, double step_size, Random& random) {
  End& end = ends_[0];
  const auto accepted = [&] {
    end.state = state;
    random.fill_normal(end.momentum);
    const double before = end.energy();
    end.leapfrog(potential, step_size);
    return before - end.energy() > std::log(0.8);
  };
  const bool grow = accepted();
  // The limits end the search on an improper or a discontinuous density, which the diagnostics then expose.
  while (accepted() == grow && step_size > 1e-100 && step_size < 1e7) step_size *= grow ? 2 : 0.5;
  return step_size;
}

}  // namespace tmbpy
