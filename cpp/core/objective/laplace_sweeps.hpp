// The programs that the Laplace approximation needs from one tape, with one thread's memory and factor.
// Below, f is the joint objective, u the random effects, g and H the gradient and Hessian of f in u.
#pragma once

#include "core/linalg/sparse_cholesky.hpp"
#include "core/objective/objective.hpp"
#include "core/program/derive.hpp"
#include "core/run/executable.hpp"

namespace tmbpy {

class LaplaceSweeps {
 public:
  LaplaceSweeps(const Problem& problem, std::shared_ptr<const Tape> tape);

  // The point has every input. What depends on the fixed effects alone is redone only when they change.
  void run(const Point& point, Order order);
  double value() const;
  bool guards_hold() const;
  void gradient(Vector& g) const;

  // Factorises the latest H. Damping makes its diagonal positive, and larger by that share.
  bool factorize();
  bool factorize_damped(double damping);
  bool hessian_is_finite() const;
  const SparseCholesky& factor() const { return factor_; }
  // Whether the factor is a complete one, of the H at some point.
  bool has_factor() const { return has_factor_; }
  // Replaces that old factor, by none if this one is null or belongs to another tape.
  void start_with_factor(const SparseCholesky* factor);

  // Whether H depends on the fixed effects alone, as in a Gaussian model.
  bool is_quadratic() const;
  // The cost of H and its factor, in steps that use an old factor.
  double refactoring_cost() const;

  // These need the mode as the latest point, and its H factorised.
  // The gradient in the fixed effects of a function of f, of the mode and of the factor's values, from its gradients in
  // those three. `in_mode` may be empty for zero, and only a posterior may give one.
  Vector pull_back(double in_value, const Vector& in_mode, std::vector<double> in_factor);
  Matrix mode_slopes() const;  // du/dtheta

  const Tape& tape() const { return *tape_; }

 private:
  struct Programs;

  void read_hessian();

  std::shared_ptr<const Tape> tape_;
  std::shared_ptr<const Programs> programs_;
  Memory memory_;
  SparseCholesky factor_;
  std::vector<double> hessian_;
  bool set_up_ = false, has_factor_ = false;
};

}  // namespace tmbpy
