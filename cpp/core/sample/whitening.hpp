// A change of variables under which the posterior is close to a standard normal, so that NUTS needs no metric.
// Any such map leaves the posterior exact; a poor one only costs efficiency.
#pragma once

#include <optional>

#include "core/objective/laplace.hpp"
#include "core/sample/fixed_map.hpp"

namespace tmbpy {

// The first coordinates give the fixed effects and their y, by a FixedMap. With v the rest, and R'R the inner Hessian:
//
//   random = mode + slopes root y + sum of bends y_j y_k + R^-1 (exp(spreads y) .* v)
//
// The linear part is the inverse of the joint precision's sparse Cholesky factor, with the fixed effects ordered last
// (Monnahan et al., SparseNUTS). With bends and spreads the random effects' mode and spread follow the fixed effects
// further, which straightens curved ridges and funnels.
class Whitening {
 public:
  struct Bend {
    int j, k;
    Vector shift;
  };

  // The identity.
  Whitening() = default;
  explicit Whitening(FixedMap fixed_map) : fixed_map_(std::move(fixed_map)) {}
  // For all the inputs of a problem. Its marginal must be finite at the map's centre.
  Whitening(FixedMap fixed_map, Laplace& marginal);

  // Returns the log of the Jacobian determinant, up to a constant.
  double apply(const Vector& z, Vector& x);
  // At the latest z: from the gradient of f in x, that of f minus the log Jacobian in z.
  void pull_back(const Vector& gradient, Vector& z_gradient);
  Vector invert(const Vector& x);

  const ConditionalGaussian& conditional() const { return *conditional_; }

  std::optional<Matrix> spreads;
  std::vector<Bend> bends;

 private:
  void add_mode(const Vector& y, Vector& effects) const;

  std::optional<FixedMap> fixed_map_;
  std::optional<ConditionalGaussian> conditional_;
  Matrix slopes_;  // in y
  std::vector<int> fixed_, random_;
  Vector stretch_, stretched_;  // of the latest z
  Vector fixed_part_, random_part_;
};

}  // namespace tmbpy
