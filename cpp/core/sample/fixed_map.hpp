// The fixed effects as a function of coordinates in which their marginal posterior is close to a standard normal.
#pragma once

#include "core/objective/objective.hpp"

namespace tmbpy {

//   fixed = centre + root y,   y_j = z_j + skew_j (sqrt(z_j^2 + 4) - 2)
//
// A skew stretches one side of the mode and shrinks the other. The log of a poorly known variance needs that: it has
// a long tail below, and above it a wall on which trajectories diverge.
class FixedMap {
 public:
  // `root` is an upper triangular square root of the covariance at the mode. The skews are measured on `marginal`.
  FixedMap(Vector mode, Matrix root, Objective& marginal);

  int size() const { return static_cast<int>(centre_.size()); }
  const Vector& centre() const { return centre_; }
  const Matrix& root() const { return root_; }

  // Sets y() and fixed(). Returns the log of the Jacobian determinant, up to a constant.
  double apply(const Point& z);
  const Vector& y() const { return y_; }
  const Vector& fixed() const { return fixed_; }
  // At the latest z. `in_y` comes as a further gradient in y, and leaves as the whole one in z, less the log
  // Jacobian's.
  void pull_back(const Vector& in_fixed, Eigen::Ref<Vector> in_y) const;
  Vector invert(const Vector& fixed) const;

 private:
  struct Skew {
    int axis;
    double amount, slope = 1, log_slope_rate = 0;
  };

  Vector centre_;
  Matrix root_;
  std::vector<Skew> skews_;
  Vector y_, fixed_;
};

}  // namespace tmbpy
