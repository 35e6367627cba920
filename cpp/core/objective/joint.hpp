// The template's own value, as a function of all its inputs.
#pragma once

#include <optional>

#include "core/objective/branches.hpp"
#include "core/objective/objective.hpp"
#include "core/program/derive.hpp"
#include "core/run/executable.hpp"

namespace tmbpy {

class JointSweeps {
 public:
  explicit JointSweeps(std::shared_ptr<const Tape> tape);

  void run(const Point& x);
  double value() const { return memory_[size_]; }
  bool guards_hold() const { return memory_[size_ + 1] == 0; }
  Eigen::Map<const Vector> gradient() const { return {&memory_[programs_->derivatives.gradient], size_}; }
  // At the point of the latest run.
  Matrix hessian(const std::vector<int>& inputs) const;

  const Tape& tape() const { return *tape_; }

 private:
  struct Programs {
    Programs(const Tape& tape, VaryingCalls calls);

    Derivatives derivatives;
    Slot slot_count;
    Executable gradient;
  };

  std::shared_ptr<const Tape> tape_;
  std::shared_ptr<const Programs> programs_;
  mutable std::shared_ptr<const Programs> expanded_;  // for the Hessian, once it is asked for
  Memory memory_;
  int size_;
};

class Joint : public Objective {
 public:
  explicit Joint(std::shared_ptr<const Problem> problem) : Objective(problem), branches_(problem) {}

  std::unique_ptr<Objective> clone() const override { return std::make_unique<Joint>(*this); }
  int size() const override { return static_cast<int>(problem()->start().size()); }
  double value(const Point& x) override;
  double value_and_gradient(const Point& x, Eigen::Ref<Vector> gradient) override;
  std::string failure() const override;
  Vector complete(const Point& x) override { return x; }

  // In the parameters, which are all the inputs but for updatable data.
  Matrix hessian(const Point& x);

 private:
  Branches<JointSweeps> branches_;
  std::optional<Vector> latest_;
  double value_ = 0;
};

}  // namespace tmbpy
