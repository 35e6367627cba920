#include "core/sample/fixed_map.hpp"

#include <algorithm>
#include <cmath>

namespace tmbpy {
namespace {

constexpr double knee = 2;
constexpr double least_skew = 0.1, most_skew = 0.7;

// How many steps it takes for the objective to rise as a Gaussian's does in two standard deviations.
double two_sd_distance(Objective& marginal, const Vector& mode, double lowest, const Vector& step) {
  double distance = 2;
  for (int i = 0; i < 6; i++) {
    const double rise = marginal.value(mode + distance * step) - lowest;
    if (std::abs(rise - 2) < 0.2) break;
    distance *= rise > 0 ? std::clamp(std::sqrt(2 / rise), 0.7, 1.4) : 0.7;
  }
  return distance;
}

}  // namespace

FixedMap::FixedMap(Vector mode, Matrix root, Objective& marginal) : centre_(std::move(mode)), root_(std::move(root)) {
  const double lowest = marginal.value(centre_);
  for (int j = 0; j < size(); j++) {
    const double above = two_sd_distance(marginal, centre_, lowest, root_.col(j));
    const double below = two_sd_distance(marginal, centre_, lowest, -root_.col(j));
    const double amount = 2 * (above - below) / (above + below) / (std::hypot(2, knee) - knee);
    if (std::abs(amount) > least_skew) skews_.push_back({j, std::clamp(amount, -most_skew, most_skew)});
  }
}

double FixedMap::apply(const Point& z) {
  y_ = z;
  double log_jacobian = 0;
  for (Skew& skew : skews_) {
    const double t = z[skew.axis], length = std::sqrt(t * t + knee * knee);
    y_[skew.axis] += skew.amount * (length - knee);
    skew.slope = 1 + skew.amount * t / length;
    skew.log_slope_rate = skew.amount * knee * knee / (length * length * length * skew.slope);
    log_jacobian += std::log(skew.slope);
  }
  fixed_ = centre_;
  for (int j = 0; j < size(); j++) fixed_.head(j + 1) += y_[j] * root_.col(j).head(j + 1);
  return log_jacobian;
}

void FixedMap::pull_back(const Vector& in_fixed, Eigen::Ref<Vector> in_y) const {
  for (int j = 0; j < size(); j++) in_y[j] += root_.col(j).head(j + 1).dot(in_fixed.head(j + 1));
  for (const Skew& skew : skews_) in_y[skew.axis] = in_y[skew.axis] * skew.slope - skew.log_slope_rate;
}

Vector FixedMap::invert(const Vector& fixed) const {
  Vector z = root_.triangularView<Eigen::Upper>().solve(fixed - centre_);
  for (const Skew& skew : skews_) {
    const double a = skew.amount, shifted = z[skew.axis] + a * knee;
    z[skew.axis] = (shifted - a * std::sqrt(shifted * shifted + (1 - a * a) * knee * knee)) / (1 - a * a);
  }
  return z;
}

}  // namespace tmbpy
