#include "core/objective/expansion.hpp"

namespace tmbpy {

double expand_error(Branches<LaplaceSweeps>& branches, const std::vector<int>& random, const Vector& point,
                    const Matrix& noise) {
  // The draws are shrunk, so that higher orders do not pass for the third and the fourth.
  constexpr double reach = 0.3, square = reach * reach;
  const SparseCholesky factor = branches.current().factor();
  const double at_mode = branches.current().value(), draws = static_cast<double>(noise.cols());

  Vector trial = point, gradient, slope_sum = Vector::Zero(noise.rows());
  double quartic = 0, squared_slopes = 0;
  for (Eigen::Index k = 0; k < noise.cols(); k++) {
    Vector shift = noise.col(k), slope = Vector::Zero(noise.rows());
    factor.solve_root(shift);
    for (const double side : {reach, -reach}) {
      scatter(gather(point, random) + side * shift, random, trial);
      const auto& sweeps = branches.follow(as_span(trial), [&](auto& own) { own.run(trial, Order::gradient); });
      sweeps.gradient(gradient);
      slope += gradient / (2 * square);
      quartic += (sweeps.value() - at_mode - square * noise.col(k).squaredNorm() / 2) / (2 * square * square * draws);
    }
    factor.solve_root_transposed(slope);
    slope_sum += slope;
    squared_slopes += slope.squaredNorm();
  }
  const double linear_part = (slope_sum.squaredNorm() - squared_slopes) / (draws * (draws - 1));
  return (linear_part + (squared_slopes / draws - linear_part) / 3) / 2 - quartic;
}

}  // namespace tmbpy
