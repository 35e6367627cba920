#pragma once

#include <Eigen/Core>

namespace tmbpy {

using Vector = Eigen::VectorXd;
using Matrix = Eigen::MatrixXd;

}  // namespace tmbpy
