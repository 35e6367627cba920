// The Laplace approximation of the marginal objective, as a function of the fixed effects.
#pragma once

#include <optional>

#include "core/objective/mode.hpp"

namespace tmbpy {

// The Gaussian that approximates the random effects, given fixed effects near `fixed`.
struct ConditionalGaussian {
  Vector fixed, mode;
  Matrix slopes;  // of the mode in the fixed effects
  SparseCholesky precision;
};

class Laplace : public Objective {
 public:
  explicit Laplace(std::shared_ptr<const Problem> problem);
  // This leaves out the normalising constant of Arguments::normalize.
  Laplace(std::shared_ptr<const Problem> problem, const Roles& roles);

  std::unique_ptr<Objective> clone() const override { return std::make_unique<Laplace>(*this); }
  int size() const override { return static_cast<int>(fixed_.size()); }
  double value(const Point& x) override;
  double value_and_gradient(const Point& x, Eigen::Ref<Vector> gradient) override;
  std::string failure() const override;
  Vector complete(const Point& x) override;
  void restart(const Point& point) override;

  const std::vector<int>& fixed() const { return fixed_; }
  const std::vector<int>& random() const { return random_; }

  // The sweeps with the mode as their latest point, until the next evaluation; null where there is no mode.
  LaplaceSweeps* at_mode(const Point& x);
  // Empty where the value is not finite. The factor lasts until the next evaluation.
  const SparseCholesky* precision(const Point& x);
  std::optional<ConditionalGaussian> conditional(const Point& x);
  // At the latest point, which must be finite: see LaplaceSweeps::pull_back.
  Vector pull_back(const Vector& in_mode, std::vector<double> in_factor) {
    return branches_.current().pull_back(in_mode, std::move(in_factor));
  }
  // The inner search starts from the mode at the lowest value so far, which suits an optimiser. Where there are several
  // modes, that makes a value depend on earlier ones. After this it always starts from the mode found at this complete
  // point or, with `predicts`, from its first-order prediction.
  void anchor_at(const Point& point, bool predicts);
  // After this it starts from the latest mode instead, which suits a walk away from the optimum.
  void follow_latest_mode() { follows_ = true; }
  // Whether a search from elsewhere finds a lower inner mode. If so, that becomes the warm start.
  bool improve_mode(const Point& x);
  // Fills `point` with a draw from the conditional Gaussian, made from white noise. Returns its log importance weight.
  double draw(const Point& x, Vector noise, Vector& point);
  // See expand_error.
  double expansion_error(const Point& x, const Matrix& noise);

 private:
  double solve(const Point& x);
  bool search_from(const Vector& start, Pace pace = Pace::newton);
  bool search_from_anchor(const Point& x);

  Branches<LaplaceSweeps> branches_;
  std::vector<int> fixed_, random_;
  std::vector<Laplace> normaliser_;  // one, to subtract, or none
  bool anchored_ = false, follows_ = false;
  std::shared_ptr<const ConditionalGaussian> anchor_;  // null if there is no mode there
  Vector best_mode_;
  double best_value_ = INFINITY;

  // The latest evaluation.
  Vector point_;
  Mode mode_;
  std::optional<double> value_;
  std::optional<Vector> gradient_;
};

}  // namespace tmbpy
