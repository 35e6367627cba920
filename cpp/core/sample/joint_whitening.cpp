#include "core/sample/joint_whitening.hpp"

#include "core/sample/random.hpp"

namespace tmbpy {
namespace {

// Secants over this many standard deviations suit the bulk of the posterior better than tangents would.
constexpr double reach = 1.5;
constexpr int most_fixed_for_bends = 16, trial_count = 24;
// A dependence below this costs NUTS less than the terms that would remove it.
constexpr double harmless_dependence = 1;

class Refiner {
 public:
  Refiner(const FixedMap& fixed_map, Laplace& marginal, Joint& joint)
      : fixed_map_(fixed_map),
        size_(fixed_map.size()),
        marginal_(marginal),
        joint_(joint),
        best_(fixed_map, marginal) {}

  Whitening refine() {
    make_trials();
    dependence_ = dependence(best_);
    if (!(dependence_ > harmless_dependence)) return best_;
    Whitening spread = best_, bent = best_;
    // Tapes of different branches order their factors differently.
    if (marginal_.problem()->first_tape()->guards.empty()) spread.spreads = find_spreads();
    if (size_ <= most_fixed_for_bends) bent.bends = find_bends();
    consider(spread);
    consider(bent);
    bent.spreads = spread.spreads;
    consider(bent);
    return best_;
  }

 private:
  struct Trial {
    Vector z;
    double marginal_rise;
  };

  Vector fixed_at(const Vector& y) const { return fixed_map_.centre() + fixed_map_.root() * y; }
  Vector unit(int j) const { return Vector::Unit(size_, j); }

  void make_trials() {
    Random random({});
    const double lowest = marginal_.value(fixed_map_.centre());
    for (int i = 0; i < trial_count; i++) {
      Vector z(joint_.size());
      random.fill_normal(z);
      z.head(size_) *= reach;
      const double log_jacobian = fixed_map_.apply(z.head(size_));
      const double rise = marginal_.value(fixed_map_.fixed()) - log_jacobian - lowest;
      if (std::isfinite(rise)) trials_.push_back({z, rise});
    }
  }

  // Under a perfect map, moving the fixed effects at a constant v changes the potential by just what it changes the
  // marginal. This is the root mean square of the difference.
  double dependence(Whitening& map) {
    Vector x;
    const auto potential = [&](const Vector& z) {
      const double log_jacobian = map.apply(z, x);
      return joint_.value(x) - log_jacobian;
    };
    double total = 0;
    for (auto [z, marginal_rise] : trials_) {
      const double moved = potential(z);
      z.head(size_).setZero();
      const double gap = moved - potential(z) - marginal_rise;
      total += gap * gap < 1e6 ? gap * gap : 1e6;  // past a divergence, or outside the support
    }
    return std::sqrt(total / static_cast<double>(trials_.size()));
  }

  void consider(Whitening& candidate) {
    const double found = dependence(candidate);
    if (!(found < 0.7 * dependence_)) return;
    best_ = candidate;
    dependence_ = found;
  }

  std::optional<Matrix> find_spreads() {
    Matrix spreads = Matrix::Zero(std::ssize(marginal_.random()), size_);
    for (int j = 0; j < spreads.cols(); j++)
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

  std::vector<Whitening::Bend> find_bends() {
    std::vector<Whitening::Bend> bends;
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
  Whitening best_;
  double dependence_ = 0;
  std::vector<Trial> trials_;
};

}  // namespace

Whitening joint_whitening(const FixedMap& fixed_map, Laplace& marginal, Joint& joint) {
  return Refiner(fixed_map, marginal, joint).refine();
}

}  // namespace tmbpy
