// The random effects as a function of white coordinates v, given the fixed effects. R'R is the inner Hessian.
//
// apply() writes the random effects into x, which has the fixed ones, and returns the log of the Jacobian determinant.
// pull_back() belongs to the latest apply(). It takes the gradient of f in x, adds the paths through the random effects
// to `in_fixed` or `in_y`, and sets `in_v`; all for f minus the log Jacobian.
#pragma once

#include <optional>

#include "core/objective/laplace.hpp"

namespace tmbpy {

// An expansion around the marginal's mode, in the y of a FixedMap:
//
//   random = mode + slopes y + sum of bends y_j y_k + R^-1 (exp(spreads y) .* v)
//
// The linear part is the inverse of the joint precision's sparse Cholesky factor, with the fixed effects ordered last
// (Monnahan et al., SparseNUTS). The bends and spreads straighten curved ridges and mild funnels.
class ExpandedEffects {
 public:
  struct Bend {
    int j, k;
    Vector shift;
  };

  // The marginal must be finite at the centre. `root` turns y into the fixed effects' offset from it.
  ExpandedEffects(Laplace& marginal, const Vector& centre, const Matrix& root);

  double apply(const Vector& y, const Point& v, Vector& x);
  void pull_back(const Vector& y, const Vector& gradient, Vector& in_fixed, Eigen::Ref<Vector> in_y,
                 Eigen::Ref<Vector> in_v);
  Vector invert(const Vector& y, const Vector& x);

  const ConditionalGaussian& conditional() const { return conditional_; }

  std::optional<Matrix> spreads;
  std::vector<Bend> bends;

 private:
  void add_mode(const Vector& y, Vector& effects) const;

  ConditionalGaussian conditional_;
  Matrix slopes_;
  std::vector<int> random_;
  Vector effects_, stretch_, stretched_;
};

//   random = mode(fixed) + R(fixed)^-1 v
//
// (Osmundsen, Kleppe and Liesenfeld, 2021). It leaves no funnel, and each step costs a Laplace approximation.
class ExactEffects {
 public:
  explicit ExactEffects(const Laplace& marginal) : marginal_(marginal) {}

  double apply(const Vector& y, const Point& v, Vector& x);
  void pull_back(const Vector& y, const Vector& gradient, Vector& in_fixed, Eigen::Ref<Vector> in_y,
                 Eigen::Ref<Vector> in_v);
  Vector invert(const Vector& y, const Vector& x);

 private:
  Laplace marginal_;
  Vector fixed_, v_, offset_;
};

}  // namespace tmbpy
