// A model without random effects whose tape has data as inputs: the template's value in its parameters alone.
#pragma once

#include "core/objective/joint.hpp"

namespace tmbpy {

class JointGivenData : public Objective {
 public:
  explicit JointGivenData(std::shared_ptr<const Problem> problem)
      : Objective(problem),
        joint_(problem),
        fixed_(problem->layout().inputs(false)),
        point_(Vector::Map(problem->start().data(), joint_.size())),
        gradient_(joint_.size()) {}

  std::unique_ptr<Objective> clone() const override { return std::make_unique<JointGivenData>(*this); }
  int size() const override { return static_cast<int>(fixed_.size()); }
  double value(const Point& x) override { return joint_.value(placed(x)); }
  double value_and_gradient(const Point& x, Eigen::Ref<Vector> gradient) override {
    const double result = joint_.value_and_gradient(placed(x), gradient_);
    gradient = gather(gradient_, fixed_);
    return result;
  }
  std::string failure() const override { return joint_.failure(); }
  Vector complete(const Point& x) override { return placed(x); }
  void restart(const Point& point) override { point_ = point; }

  Matrix hessian(const Point& x) { return joint_.hessian(placed(x)); }

 private:
  const Vector& placed(const Point& x) {
    scatter(x, fixed_, point_);
    return point_;
  }

  Joint joint_;
  std::vector<int> fixed_;
  Vector point_, gradient_;
};

}  // namespace tmbpy
