// A linear map under which the posterior is close to a standard normal: a square root of NUTS's inverse metric.
#pragma once

#include <optional>

#include "core/objective/laplace.hpp"

namespace tmbpy {

// With the fixed effects ordered last, this is the inverse of the joint precision's sparse Cholesky factor:
//   fixed  = root * z_fixed
//   random = slopes * fixed + R^-1 z_random,   where R'R is the inner Hessian.
class Whitening {
 public:
  // The identity.
  Whitening() = default;
  // `root` is a square root of the fixed effects' covariance.
  explicit Whitening(Matrix root) : root_(std::move(root)) {}
  Whitening(Matrix root, const Layout& layout, ConditionalGaussian conditional);

  void apply(const Vector& z, Vector& x);
  void apply_transposed(const Vector& gradient, Vector& z_gradient);

 private:
  std::optional<Matrix> root_;
  std::optional<ConditionalGaussian> conditional_;
  std::vector<int> fixed_, random_;
  Vector fixed_part_, random_part_;
};

}  // namespace tmbpy
