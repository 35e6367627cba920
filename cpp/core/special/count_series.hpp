// Sums over counts j of exp(j theta - cost(j, shape)), as they normalise Tweedie's and Conway and Maxwell's densities.
#pragma once

#include <algorithm>

#include "core/special/expansions.hpp"

namespace tmbpy::special {

inline constexpr double longest_walk = 1000;

// The terms are held relative to one at the peak, so that neither they nor their moments cancel.
// `Cost` gives the Taylor coefficients in the shape of a count's cost. With `WithMean`, the counts' mean is kept too.
template <int Order, class Cost, bool WithMean = false>
class CountSeries {
 public:
  CountSeries(double theta, Cost cost, double centre)
      : theta_(theta), cost_(cost), centre_(centre), central_cost_(cost_(centre)) {
    if constexpr (Order > 0) shear_ = centre < 2 ? 0 : central_cost_[1] - cost_(centre - 1)[1];
  }

  void add_range(double first, double last) {
    for (double j = first; j <= last; j++)
      if (j != centre_) add(j, 1);
  }

  // All counts from `first` on. The cost must be convex and smooth, and the centre at its peak of this width.
  void add_from(double first, double width) {
    if (width > 4 && centre_ > 12 * width) return walk(first, std::floor(0.5 * width));
    // A peak near zero can have a long tail, whatever its curvature.
    const double far = centre_ + longest_walk;
    if (log_weight(far, cost_(far)[0]) > -50) return add_wide(first);
    walk(first, 1);
  }

  // `theta` and `shape` are offsets, as below.
  template <class T>
  T log_sum(const T& theta, const T& shape) const {
    T central_cost = central_cost_[Order];
    for (int k = Order - 1; k >= 0; k--) central_cost = central_cost * shape + central_cost_[k];
    return centre_ * (theta + theta_) - central_cost + log1p(others_.at(theta - shear_ * shape, shape));
  }

  template <class T>
  T mean(const T& theta, const T& shape) const {
    const T sheared = theta - shear_ * shape;
    return centre_ + moment_.at(sheared, shape) / (1.0 + others_.at(sheared, shape));
  }

 private:
  double log_weight(double j, double cost) const { return (j - centre_) * theta_ - (cost - central_cost_[0]); }

  double add(double j, double share) {
    auto saving = cost_(j);
    const double weight = exp(log_weight(j, saving[0]));
    for (int k = 1; k <= Order; k++) saving[k] = central_cost_[k] - saving[k];
    if constexpr (Order > 0) saving[1] += shear_ * (j - centre_);
    others_.add(share * weight, j - centre_, saving);
    if constexpr (WithMean) moment_.add(share * weight * (j - centre_), j - centre_, saving);
    return weight;
  }

  bool matters(double weight) const { return weight > (Order < 2 ? 1e-17 : 1e-20) * others_.coefficient(0, 0); }

  // Over a wide peak, a few terms in each standard deviation give the sum to rounding.
  void walk(double first, double stride) {
    others_.add(stride - 1, 0, {});
    for (double j = centre_ + stride; matters(add(j, stride)) || j < first + 2;) j += stride;
    for (double j = centre_ - stride; j >= first && matters(add(j, stride));) j -= stride;
  }

  // A smooth step splits the sum into its first terms and a rest that equals its integral, taken in log j.
  void add_wide(double first) {
    constexpr double middle = 18, spread = 1.8, step = 0.04;
    others_.add(-1, 0, {});
    for (double j = first; j < 2 * middle; j++) add(j, normal::cdf((middle - j) / spread));
    for (double k = 0, j = 1; j < 1e300; k++) {
      j = 2 * exp(k * step);
      if (!matters(j * add(j, step * j * normal::cdf((j - middle) / spread))) && j > centre_ + 2 * middle) break;
    }
  }

  double theta_;
  Cost cost_;
  double centre_;
  std::array<double, Order + 1> central_cost_;
  // Near the peak the shape acts much as theta does. This part is moved to theta, or their moments would cancel.
  double shear_ = 0;
  ExponentialSum<Order> others_, moment_;  // without the central term, whose weight is 1
};

// Beyond a peak this large, the terms' exponents round by more than Laplace's approximation errs.
inline constexpr double largest_summed_peak = 1e7;

}  // namespace tmbpy::special
