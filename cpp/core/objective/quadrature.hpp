// Adaptive Gauss-Hermite quadrature over each independent block of random effects, as a correction to Laplace's value.
//
// With a block's Hessian H = L L', its nodes are u + L'^-1 z for the z of a product rule, and its correction is
// -log sum_z weight(z) exp(|z|^2/2 - f(node) + f(u)). The gradient follows the nodes as u and H move.
#pragma once

#include "core/objective/blocks.hpp"
#include "core/objective/laplace.hpp"

namespace tmbpy {

class Quadrature : public Laplace {
 public:
  // The rule is one for the standard normal density.
  Quadrature(std::shared_ptr<const Problem> problem, Vector nodes, Vector weights);

  std::unique_ptr<Objective> clone() const override { return std::make_unique<Quadrature>(*this); }
  double value(const Point& x) override;
  double value_and_gradient(const Point& x, Eigen::Ref<Vector> gradient) override;
  std::string failure() const override;

 private:
  // The blocks' small matrices share one array, in which each has `width_` rows.
  auto square(Matrix& all, int block) const {
    const auto size = std::ssize(members_[block]);
    return all.block(0, block * width_, size, size);
  }
  double& entry(Matrix& all, MatrixEntry at) const;

  void find_roots(const LaplaceSweeps& sweeps);
  // Each block's log term at one node of the product rule, which is left in `z_`.
  Eigen::ArrayXd log_terms(int node);

  Blocks blocks_;
  Vector nodes_, log_weights_;
  std::vector<std::vector<int>> members_;
  std::vector<int> places_;  // of each effect in its block
  int width_ = 0, node_count_ = 1;

  // The latest evaluation.
  Vector mode_, z_, shift_;
  Matrix roots_;  // L'^-1
  Eigen::ArrayXd mode_values_, log_sums_;
};

}  // namespace tmbpy
