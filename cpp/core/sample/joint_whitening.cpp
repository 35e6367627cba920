#include "core/sample/joint_whitening.hpp"

#include "core/sample/random.hpp"

namespace tmbpy {
namespace {

// Secants over this many standard deviations suit the bulk of the posterior better than tangents would.
constexpr double reach = 1.5;
constexpr int most_fixed_for_bends = 16, bulk_trials = 24;
// A mismatch below this in the bulk costs NUTS less than the terms that would remove it.
constexpr double harmless_mismatch = 1;
// The tails are tried until the marginal has risen this much, plus the log of the distance: a long shelf, as where a
// variance goes to zero, has mass although it is low.
constexpr double tail_rise = 6;
// A mismatch there of this much is a funnel that trajectories could not enter.
constexpr double funnel_mismatch = 5;

class Chooser {
 public:
  Chooser(const FixedMap& fixed_map, Laplace& marginal, Joint& joint)
      : fixed_map_(fixed_map),
        size_(fixed_map.size()),
        marginal_(marginal),
        joint_(joint),
        lowest_(marginal.value(fixed_map.centre())),
        best_(marginal, fixed_map.centre(), fixed_map.root()) {}

  std::vector<Whitening> choose() {
    // Tapes of different branches order their factors differently, so those cannot be followed.
    const bool one_factor = marginal_.problem()->first_tape()->guards.empty();
    make_trials();
    mismatch_ = mismatch(best_);
    if (mismatch_.bulk > harmless_mismatch) {
      ExpandedEffects spread = best_, bent = best_;
      if (one_factor) spread.spreads = find_spreads();
      if (size_ <= most_fixed_for_bends) bent.bends = find_bends();
      consider(spread);
      consider(bent);
      bent.spreads = spread.spreads;
      consider(bent);
    }
    std::vector<Whitening> maps;
    if (!one_factor || mismatch_.tail < funnel_mismatch) maps.emplace_back(fixed_map_, marginal_.fixed(), best_);
    if (one_factor) maps.emplace_back(fixed_map_, marginal_.fixed(), ExactEffects(marginal_));
    return maps;
  }

 private:
  struct Trial {
    Vector z;
    double marginal_rise;
  };

  struct Mismatch {
    double bulk = 0;  // the root mean square
    double tail = 0;  // the largest, for each random effect
  };

  Vector fixed_at(const Vector& y) const { return fixed_map_.centre() + fixed_map_.root() * y; }
  Vector unit(int j) const { return Vector::Unit(size_, j); }

  // With white noise for the random effects.
  Trial trial_at(const Vector& head) {
    Vector z(joint_.size());
    random_.fill_normal(z);
    z.head(size_) = head;
    const double log_jacobian = fixed_map_.apply(head);
    return {z, marginal_.value(fixed_map_.fixed()) - log_jacobian - lowest_};
  }

  void make_trials() {
    Vector head(size_);
    for (int i = 0; i < bulk_trials; i++) {
      random_.fill_normal(head);
      if (Trial trial = trial_at(reach * head); trial.marginal_rise < 10 * size_) bulk_.push_back(std::move(trial));
    }
    for (int j = 0; j < size_; j++)
      for (const double side : {1, -1})
        for (double distance = 2.5; distance < 50; distance *= 1.25) {
          Trial trial = trial_at(side * distance * unit(j));
          if (!(trial.marginal_rise < tail_rise + std::log(distance))) break;
          tails_.push_back(std::move(trial));
        }
  }

  // Under a perfect map, moving the fixed effects at a constant v changes the potential by just what it changes the
  // marginal. A mismatch is the difference.
  Mismatch mismatch(const ExpandedEffects& effects) {
    Whitening map(fixed_map_, marginal_.fixed(), effects);
    Vector x;
    const auto potential = [&](const Vector& z) {
      const double log_jacobian = map.apply(z, x);
      return joint_.value(x) - log_jacobian;
    };
    const auto at = [&](Trial trial) {
      const double moved = potential(trial.z);
      trial.z.head(size_).setZero();
      return std::fmin(std::abs(moved - potential(trial.z) - trial.marginal_rise), 1e10);  // finite outside the support
    };
    Mismatch found;
    for (const Trial& trial : bulk_) found.bulk = std::hypot(found.bulk, at(trial) / std::sqrt(std::ssize(bulk_)));
    for (const Trial& trial : tails_)
      found.tail = std::max(found.tail, at(trial) / static_cast<double>(joint_.size() - size_));
    return found;
  }

  void consider(const ExpandedEffects& candidate) {
    const Mismatch found = mismatch(candidate);
    if (!(found.bulk < 0.7 * mismatch_.bulk && found.tail < std::max(mismatch_.tail, 1.0))) return;
    best_ = candidate;
    mismatch_ = found;
  }

  std::optional<Matrix> find_spreads() {
    Matrix spreads = Matrix::Zero(std::ssize(marginal_.random()), size_);
    for (int j = 0; j < size_; j++)
      for (const double step : {reach, -reach}) {
        const SparseCholesky* factor = marginal_.precision(fixed_at(step * unit(j)));
        if (!factor) return {};
        spreads.col(j).array() -= factor->pivots().array().log() / (4 * step);
      }
    return spreads;
  }

  // The mode's quadratic term along a direction; NaN if there is no mode on one side.
  Vector curvature(const Vector& direction) {
    const Vector ends =
        marginal_.complete(fixed_at(reach * direction)) + marginal_.complete(fixed_at(-reach * direction));
    return (gather(ends, marginal_.random()) / 2 - best_.conditional().mode) / (reach * reach);
  }

  std::vector<ExpandedEffects::Bend> find_bends() {
    std::vector<ExpandedEffects::Bend> bends;
    std::vector<Vector> squares;
    for (int j = 0; j < size_; j++) {
      squares.push_back(curvature(unit(j)));
      for (int k = 0; k <= j; k++) {
        Vector shift = k == j ? squares[j] : 2 * curvature((unit(j) + unit(k)) * M_SQRT1_2) - squares[j] - squares[k];
        // In conditional standard deviations.
        if (best_.conditional().precision.multiply_root(shift).norm() > 0.05) bends.push_back({j, k, std::move(shift)});
      }
    }
    return bends;
  }

  FixedMap fixed_map_;
  int size_;
  Laplace& marginal_;
  Joint& joint_;
  Random random_{{}};
  double lowest_;
  ExpandedEffects best_;
  Mismatch mismatch_;
  std::vector<Trial> bulk_, tails_;
};

}  // namespace

std::vector<Whitening> joint_whitenings(const FixedMap& fixed_map, Laplace& marginal, Joint& joint) {
  return Chooser(fixed_map, marginal, joint).choose();
}

}  // namespace tmbpy
