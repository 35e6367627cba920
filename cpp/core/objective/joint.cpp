#include "core/objective/joint.hpp"

#include "core/objective/jacobian.hpp"
#include "core/record/conform.hpp"

namespace tmbpy {
namespace {

// With every input varying, the set-up only puts constants among the operands of calls.
Derivatives joint_gradient(const Tape& tape, VaryingCalls calls) {
  const std::vector<char> all_vary(tape.graph.input_count(), 1);
  Cut parts = cut(tape.graph, {tape.objective, tape.broken_guards}, all_vary, calls);
  Derivatives derivatives = differentiate(parts, Order::gradient);
  if (!parts.setup.schedule.empty()) {
    parts.setup.append(derivatives.program);
    derivatives.program = std::move(parts.setup);
  }
  return derivatives;
}

}  // namespace

JointSweeps::Programs::Programs(const Tape& tape, VaryingCalls calls)
    : derivatives(joint_gradient(tape, calls)),
      slot_count(derivatives.slot_count),
      gradient(derivatives.program, slot_count) {}

JointSweeps::JointSweeps(std::shared_ptr<const Tape> tape)
    : tape_(std::move(tape)),
      programs_(std::make_shared<Programs>(*tape_, VaryingCalls::keep)),
      size_(tape_->graph.input_count()) {
  programs_->gradient.install(memory_);
}

void JointSweeps::run(const Point& x) {
  Vector::Map(&memory_[0], size_) = x;
  programs_->gradient.run(memory_);
}

Matrix JointSweeps::hessian(const std::vector<int>& inputs) const {
  if (!expanded_)
    expanded_ = tape_->graph.calls().empty() ? programs_ : std::make_shared<Programs>(*tape_, VaryingCalls::expand);
  Memory memory;
  expanded_->gradient.install(memory);
  std::copy_n(&memory_[0], size_, &memory[0]);
  expanded_->gradient.run(memory);

  const std::vector<Slot> gradient = shifted(inputs, expanded_->derivatives.gradient);
  const Matrix columns = transposed_jacobian(
      expanded_->derivatives.program, std::span(&memory[0], expanded_->derivatives.slot_count), gradient, inputs);
  return (columns + columns.transpose()) / 2;
}

double Joint::value(const Point& x) {
  if (latest_ && *latest_ == x) return value_;
  if (!latest_) latest_.emplace(x.size());
  latest_->setConstant(NAN);  // in case the template throws
  value_ = x.hasNaN() ? NAN : branches_.follow(as_span(x), [&](JointSweeps& sweeps) { sweeps.run(x); }).value();
  *latest_ = x;
  return value_;
}

double Joint::value_and_gradient(const Point& x, Eigen::Ref<Vector> gradient) {
  if (std::isfinite(value(x))) {
    gradient = branches_.current().gradient();
  } else {
    gradient.setConstant(NAN);
  }
  return value_;
}

std::string Joint::failure() const { return std::isfinite(value_) ? "" : "the template returns " + describe(value_); }

Matrix Joint::hessian(const Point& x) {
  const std::vector<int> inputs = problem()->layout().parameter_inputs();
  if (std::isfinite(value(x))) return branches_.current().hessian(inputs);
  return Matrix::Constant(std::ssize(inputs), std::ssize(inputs), NAN);
}

}  // namespace tmbpy
