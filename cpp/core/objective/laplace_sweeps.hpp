// The programs that the Laplace approximation needs from one tape, with one thread's memory and factor.
// Below, f is the joint objective, u the random effects, g and H the gradient and Hessian of f in u.
#pragma once

#include <optional>

#include "core/linalg/sparse_cholesky.hpp"
#include "core/objective/objective.hpp"
#include "core/program/derive.hpp"
#include "core/run/executable.hpp"

namespace tmbpy {

// What each input is to the approximation. Those in neither list are held: they may change, but get no derivative.
struct Roles {
  static Roles of(const Problem& problem);

  std::vector<int> fixed, random;
  std::vector<int> profiled;  // positions in `random` that are optimised with the rest, but not integrated over
  bool pulls_mode = false;    // whether pull_back may be given a gradient in the mode
};

class LaplaceSweeps {
 public:
  LaplaceSweeps(Roles roles, std::shared_ptr<const Tape> tape);

  // The point has every input. What depends on the fixed effects alone is redone only when they change.
  void run(const Point& point, Order order);
  double value() const;
  bool guards_hold() const;
  void gradient(Vector& g) const;

  // Factorises the latest H. Damping makes its diagonal positive, larger by that share, and then by `added`.
  bool factorize();
  bool factorize_damped(double damping, const Vector& added);
  bool hessian_is_finite() const;
  const SparseCholesky& factor() const { return factor_; }
  // Whether the factor is a complete one, of the H at some point.
  bool has_factor() const { return has_factor_; }
  // Replaces that old factor, by none if this one is null or belongs to another tape.
  void start_with_factor(const SparseCholesky* factor);

  // Whether H depends on the fixed effects alone, as in a Gaussian model.
  bool is_quadratic() const;
  // Whether that holds on every tape too, so that the approximation is exact.
  bool is_gaussian() const { return is_quadratic() && tape_->guards.empty(); }
  // The cost of H and its factor, in steps that use an old factor.
  double refactoring_cost() const;

  // These need the mode as the latest point, and its H factorised.
  double marginal();
  Vector marginal_gradient();  // after marginal()
  // The gradient in the fixed effects of a function of the mode and of the factor's values, from its gradients in
  // those.
  Vector pull_back(const Vector& in_mode, std::vector<double> in_factor);
  // The same for a function of f, the mode and H's entries. `in_mode` may be empty for zero.
  Vector pull_back_hessian(double in_value, const Vector& in_mode, std::span<const double> in_hessian);
  Matrix mixed_hessian() const;  // dg/dtheta
  Matrix mode_slopes() const;    // du/dtheta
  // H's nonzeros, each in one triangle. The diagonal comes first, and the border, if there is one, last.
  const std::vector<MatrixEntry>& hessian_entries() const;
  const std::vector<double>& hessian_values() const { return hessian_; }

  const Tape& tape() const { return *tape_; }

 private:
  struct Programs;

  void read_hessian();

  std::shared_ptr<const Tape> tape_;
  std::shared_ptr<const Programs> programs_;
  Memory memory_;
  SparseCholesky factor_;
  std::optional<SparseCholesky> integrated_factor_;  // of H with the identity in the profiled rows, if there are any
  std::vector<double> hessian_, in_hessian_;
  bool set_up_ = false, has_factor_ = false;
};

}  // namespace tmbpy
