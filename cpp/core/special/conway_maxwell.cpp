// Conway and Maxwell's Poisson and binomial distributions: their normalising sums, and the theta that gives a mean.
#include <vector>

#include "core/special/count_series.hpp"
#include "core/special/families.hpp"
#include "core/special/root.hpp"

namespace tmbpy::special {
namespace {

double log_factorial(double j) {
  static const std::vector<double> table = [] {
    std::vector<double> values(2 * static_cast<int>(longest_walk));
    for (std::size_t k = 0; k < values.size(); k++) values[k] = log_gamma(k + 1.0);
    return values;
  }();
  return j < table.size() && j == static_cast<int>(j) ? table[static_cast<int>(j)] : log_gamma(j + 1);
}

template <int Order>
std::array<double, Order + 1> proportional_cost(double nu, double cost) {
  auto series = ExponentialSum<Order>::linear(cost);
  series[0] = nu * cost;
  return series;
}

struct Poisson {
  template <int Order, bool WithMean>
  auto series(double theta, double nu) const {
    const double mode = exp(theta / nu);
    const auto cost = [nu](double j) { return proportional_cost<Order>(nu, log_factorial(j)); };
    CountSeries<Order, decltype(cost), WithMean> sum(theta, cost, std::floor(mode));
    sum.add_from(0, sqrt(mode / nu));
    return sum;
  }
};

struct Binomial {
  // A negative nu puts a peak at each end, so every term is summed.
  static constexpr double largest_size = 1e5;

  template <int Order, bool WithMean>
  auto series(double theta, double nu) const {
    const auto cost = [nu, n = size](double j) {
      return proportional_cost<Order>(nu, log_factorial(j) + log_factorial(n - j) - log_factorial(n));
    };
    const double mode = nu > 0 ? std::min(size, std::floor((size + 1) / (1 + exp(-theta / nu)))) : theta > 0 ? size : 0;
    CountSeries<Order, decltype(cost), WithMean> sum(theta, cost, mode);
    sum.add_range(0, size);
    return sum;
  }

  bool is_valid() const { return size >= 0 && size <= largest_size && size == std::floor(size); }

  double size;
};

template <class Family, class T>
T log_sum(const Family& family, const T& theta, const T& nu) {
  return family.template series<order_of<T>, false>(value(theta), value(nu)).log_sum(offset(theta), offset(nu));
}

template <class Family, class T>
T theta_of_mean(const Family& family, const T& log_mean, const T& nu, double start, double low, double high) {
  const auto propose = [&](double theta) {
    const auto [mean, slope, bend] =
        family.template series<2, true>(theta, value(nu)).mean(Jet<1, 2>(0, 0), Jet<1, 2>(0)).coefficients;
    // Halley's step on the log of the mean.
    const double excess = log(mean) - value(log_mean), newton = -excess * mean / slope;
    const double correction = (bend / slope - 0.5 * slope / mean) * newton;
    return RootStep{excess, abs(correction) < 0.5 ? newton / (1 + correction) : newton,
                    std::max({abs(excess), abs(newton), abs(correction)}) < 2e-6};
  };
  const double theta = find_root(propose, start, low, high);
  if (std::isnan(theta)) return undefined<T>();
  T shift = 0;
  if constexpr (is_jet<T>) {
    // Each pass makes one more order right.
    const auto series = family.template series<T::order, true>(theta, value(nu));
    const auto [mean, slope] = series.mean(Jet<1, 1>(0, 0), Jet<1, 1>(0)).coefficients;
    const T wanted = mean * exp(offset(log_mean));
    for (int pass = 0; pass < T::order; pass++) shift += offset(wanted - series.mean(shift, offset(nu))) / slope;
  }
  return theta + shift;
}

bool is_nearly_normal(double mode, double nu) { return mode * std::min(nu, 1.0) > largest_summed_peak || mode > 1e15; }

// The expansion for a large mode is that of Gaunt and others (2019).
template <class T>
T poisson_log_sum(const T& theta, const T& nu) {
  if (!is_positive(nu) || std::isnan(value(theta))) return undefined<T>();
  if (std::isinf(value(theta))) return std::max(value(theta), 0.0);
  if (!is_nearly_normal(exp(value(theta) / value(nu)), value(nu))) return log_sum(Poisson{}, theta, nu);
  const T log_mode = theta / nu, size = nu * exp(log_mode);
  return size - (nu - 1.0) * (0.5 * log_mode + normal::log_sqrt_two_pi) - 0.5 * log(nu) +
         (nu * nu - 1.0) / (24.0 * size);
}

template <class T>
T poisson_theta(const T& log_mean, const T& nu) {
  if (!is_positive(nu) || std::isnan(value(log_mean))) return undefined<T>();
  if (std::isinf(value(log_mean))) return value(log_mean);
  const double mean = exp(value(log_mean)), power = value(nu);
  if (mean < 1e-300) return log_mean;
  const auto through_mode = [](const auto& m, const auto& n) {
    return n * (m + log1p((n - 1.0) / (2.0 * n) * exp(-m)));
  };
  if (is_nearly_normal(mean, power)) return through_mode(log_mean, nu);
  // The geometric distribution has the largest mean for its theta, and no mean is a whole unit below the mode.
  const double low = -log1p(1 / mean), high = power * log1p(mean);
  const double start = mean * std::min(power, 1.0) > 1 ? through_mode(value(log_mean), power) : low + 0.9 * high;
  return theta_of_mean(Poisson{}, log_mean, nu, start, low - 1e-3 * abs(low), high);
}

template <class T>
T binomial_log_sum(const T& theta, const T& nu, Binomial family) {
  if (!family.is_valid() || !std::isfinite(value(nu)) || std::isnan(value(theta))) return undefined<T>();
  if (std::isinf(value(theta))) return family.size > 0 ? std::max(value(theta), 0.0) : 0;
  return log_sum(family, theta, nu);
}

template <class T>
T binomial_theta(const T& mean, const T& nu, Binomial family) {
  const double size = family.size, at = value(mean);
  if (!family.is_valid() || !std::isfinite(value(nu)) || !(at >= 0 && at <= size)) return undefined<T>();
  if (at == 0) return -INFINITY;
  if (at > 0.5 * size) return -binomial_theta<T>(size - mean, nu, family);
  const double logit = log(at / (size - at)), reach = abs(value(nu)) * log(size + 1) + abs(log(at)) + 5;
  return theta_of_mean(family, log(mean), nu, std::max(value(nu), 0.0) * logit, -reach, 1);
}

}  // namespace

const abi::Function compois_log_sum = function_of<2, 2, [](const auto* x) { return poisson_log_sum(x[0], x[1]); }>();
const abi::Function compois_theta = function_of<2, 2, [](const auto* x) { return poisson_theta(x[0], x[1]); }>();
const abi::Function combinom_log_sum =
    function_of<3, 2, [](const auto* x) { return binomial_log_sum(x[0], x[1], {value(x[2])}); }>();
const abi::Function combinom_theta =
    function_of<3, 2, [](const auto* x) { return binomial_theta(x[0], x[1], {value(x[2])}); }>();

}  // namespace tmbpy::special
