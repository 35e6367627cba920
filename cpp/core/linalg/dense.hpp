#pragma once

#include <Eigen/Core>
#include <vector>

namespace tmbpy {

using Vector = Eigen::VectorXd;
using Matrix = Eigen::MatrixXd;

// A view, like Eigen's own indexed ones, but those copy their index.
template <class Values>
auto gather(const Values& values, const std::vector<int>& positions) {
  return Vector::NullaryExpr(std::ssize(positions), [&](Eigen::Index i) { return values[positions[i]]; });
}

template <class Values>
void scatter(const Values& values, const std::vector<int>& positions, Vector& to) {
  for (Eigen::Index i = 0; i < values.size(); i++) to[positions[i]] = values[i];
}

}  // namespace tmbpy
