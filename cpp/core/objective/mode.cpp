#include "core/objective/mode.hpp"

#include <cmath>
#include <optional>
#include <utility>

namespace tmbpy {
namespace {

// Tolerances are on the decrement g' H^-1 g, the squared distance to the mode in posterior standard deviations,
// so they do not depend on units. The log determinant is off by the order of that distance.
constexpr double tolerance = 1e-17;
// Below this, a decrement that has stopped falling is rounding error, and a step is too short for f to judge.
constexpr double rounding_floor = 1e-10;
constexpr int most_iterations = 500, most_backtracks = 50;
// An old factor is reused for further steps when a new one would cost more of them than this.
constexpr double costly_factor = 2.5;

class ModeFinder {
 public:
  ModeFinder(Branches<LaplaceSweeps>& branches, const std::vector<int>& random, Vector& point, Pace pace)
      : branches_(branches), random_(random), point_(point), pace_(pace) {}

  Mode find() {
    reuses_factor_ = sweeps().is_quadratic() || sweeps().refactoring_cost() > costly_factor;
    const bool has_old_factor = reuses_factor_ && sweeps().has_factor() && !sweeps().is_quadratic();
    if (!evaluate(has_old_factor ? Order::gradient : Order::hessian)) return {ModeStatus::not_finite};
    const double floor = value_ - 1e15 * (1 + std::abs(value_));

    for (int iteration = 0; iteration < most_iterations && value_ > floor; iteration++) {
      if (has_hessian_ || !sweeps().has_factor()) {
        if (const auto failure = refactor()) return *failure;
      }
      if (const auto result = advance()) return *result;
    }
    return failed(ModeStatus::out_of_iterations);
  }

 private:
  enum class Factor { old, exact, damped };

  LaplaceSweeps& sweeps() { return branches_.current(); }

  bool evaluate(Order order) {
    const LaplaceSweeps* before = &sweeps();
    value_ = branches_.follow(as_span(point_), [&](LaplaceSweeps& candidate) { candidate.run(point_, order); }).value();
    sweeps().gradient(gradient_);
    has_hessian_ = order == Order::hessian;
    if (!sweeps().is_quadratic() || &sweeps() != before) factor_ = Factor::old;
    return std::isfinite(value_) && gradient_.allFinite();
  }

  std::optional<Mode> refactor() {
    if (!has_hessian_) evaluate(Order::hessian);
    has_hessian_ = false;
    if (sweeps().factorize()) {
      factor_ = Factor::exact;
      indefinite_in_ = -1;
      return {};
    }
    indefinite_in_ = random_[sweeps().factor().failed_variable()];
    if (!sweeps().hessian_is_finite()) return Mode{ModeStatus::not_finite, indefinite_in_};
    const double pivot = sweeps().factor().failed_pivot();
    downhill_ = pivot < 0 ? Vector(sweeps().factor().failed_direction() / std::sqrt(-pivot)) : Vector();
    factor_ = Factor::damped;
    // This keeps each effect's step within its reach, so that one at an inflection does not hold back all the others.
    const Vector added = gradient_.array().abs() / reach();
    for (damping_ = std::max(damping_ / 16, 1e-3); damping_ < 1e300; damping_ *= damping_ < 1e3 ? 4 : damping_)
      if (sweeps().factorize_damped(damping_, added)) return {};
    return failed(ModeStatus::not_positive_definite);
  }

  // Takes one step, or asks for a new Hessian, or ends the search.
  std::optional<Mode> advance() {
    step_ = -gradient_;
    sweeps().factor().solve(step_);
    const double decrement = -gradient_.dot(step_), previous = std::exchange(decrement_, decrement);
    if (factor_ == Factor::damped && decrement < rounding_floor) return leave_saddle();
    if (factor_ == Factor::exact) {
      if (const auto result = check_convergence(decrement)) return result;
    }
    if (factor_ == Factor::old && !old_factor_pays(decrement, previous)) {
      evaluate(Order::hessian);
      return {};
    }
    const Factor used = factor_;
    if (search(decrement, reuses_factor_ && used != Factor::damped ? Order::gradient : Order::hessian)) return {};
    if (used != Factor::old) return failed(ModeStatus::stalled);
    evaluate(Order::hessian);
    return {};
  }

  bool old_factor_pays(double decrement, double previous) {
    if (!(decrement > 0.1 * tolerance && decrement < 0.5 * previous)) return false;
    const double steps_left = std::log(tolerance / decrement) / std::log(decrement / previous);
    return steps_left < 2 + sweeps().refactoring_cost();
  }

  std::optional<Mode> check_convergence(double decrement) {
    const double previous = std::exchange(exact_decrement_, decrement);
    const bool rounding = decrement > 0.9 * previous && (decrement < rounding_floor || step_is_below_resolution());
    if (!(decrement < tolerance || rounding)) {
      log_determinant_ = decrement < 1e-6 ? sweeps().factor().log_determinant() : NAN;
      return {};
    }
    // Along exp(-u) or u^4 the decrement vanishes too, but the determinant never settles.
    if (std::isnan(log_determinant_)) return Mode{};
    const double drift = std::abs(sweeps().factor().log_determinant() - log_determinant_);
    return drift > 0.01 + 1e4 * std::sqrt(previous) ? failed(ModeStatus::flat) : Mode{};
  }

  bool step_is_below_resolution() const {
    return (step_.array().abs() <= 1e-15 * gather(point_, random_).array().abs()).all();
  }

  std::optional<Mode> leave_saddle() {
    if (downhill_.size() > 0) {
      step_ = gradient_.dot(downhill_) > 0 ? -downhill_ : downhill_;
      if (search(1e-3, Order::hessian)) return {};
    }
    return failed(ModeStatus::not_positive_definite);
  }

  Eigen::ArrayXd reach() const { return 1 + gather(point_, random_).array().abs(); }

  // A damped Hessian can be nearly singular, so its steps are always limited.
  double first_length() const {
    if (pace_ == Pace::newton && factor_ != Factor::damped) return 1;
    const double largest = (step_.array().abs() / reach()).maxCoeff();
    return std::min(1.0, (pace_ == Pace::newton ? 1 : 0.2) / largest);
  }

  // Backtracks along step_, on which f falls at the rate `descent`. Restores the point if that fails.
  bool search(double descent, Order order) {
    const bool too_short_to_judge = descent < rounding_floor || step_is_below_resolution();
    const double before = value_, noise = 1e-13 * (1 + std::abs(before));
    origin_ = point_;
    double length = first_length();
    for (int attempt = 0; attempt < most_backtracks; attempt++) {
      for (Eigen::Index i = 0; i < step_.size(); i++) point_[random_[i]] = origin_[random_[i]] + length * step_[i];
      const bool finite = point_.allFinite() && evaluate(order);
      if (finite && (too_short_to_judge || value_ <= before - 1e-4 * length * descent + noise)) return true;
      const double parabola = 0.5 * length * descent / (value_ - before + length * descent);
      length *= finite ? std::clamp(parabola, 0.1, 0.5) : 0.1;
      if (length * descent < 1e-3 * noise) break;
    }
    point_ = origin_;
    return false;
  }

  Mode failed(ModeStatus status) const {
    if (indefinite_in_ >= 0) return {ModeStatus::not_positive_definite, indefinite_in_};
    Eigen::Index worst = 0;
    step_.cwiseAbs().maxCoeff(&worst);
    return {status, random_[worst]};
  }

  Branches<LaplaceSweeps>& branches_;
  const std::vector<int>& random_;
  Vector& point_;
  Pace pace_;
  Vector gradient_, step_, origin_, downhill_;
  double value_ = 0, damping_ = 0;
  double decrement_ = INFINITY, exact_decrement_ = INFINITY, log_determinant_ = NAN;
  Factor factor_ = Factor::old;
  bool has_hessian_ = false;  // computed at this point, and not yet factorised
  bool reuses_factor_ = false;
  int indefinite_in_ = -1;
};

}  // namespace

Mode find_mode(Branches<LaplaceSweeps>& branches, const std::vector<int>& random, Vector& point, Pace pace) {
  return ModeFinder(branches, random, point, pace).find();
}

}  // namespace tmbpy
