// The series in Tweedie's compound Poisson density, as Dunn and Smyth (2005) write it.
#include <vector>

#include "core/special/count_series.hpp"
#include "core/special/families.hpp"
#include "math/gamma.hpp"

namespace tmbpy::special {
namespace {

// log(j! gamma(j alpha)), expanded in alpha.
template <int Order>
std::array<double, Order + 1> cost(double j, double alpha) {
  std::array<double, Order + 1> series{log_gamma(j + 1) + log_gamma(j * alpha)};
  for (int k = 1; k <= Order; k++)
    series[k] = gamma::power(j, k) / gamma::factorial(k) * gamma::polygamma(j * alpha, k - 1);
  return series;
}

// Observations nearly always share their power, and so their costs.
template <int Order>
struct CostTable {
  struct Entry {
    double alpha;
    std::array<double, Order + 1> cost;
  };

  std::array<double, Order + 1> operator()(double j, double alpha) {
    if (j >= entries.size() || j != static_cast<int>(j)) return cost<Order>(j, alpha);
    Entry& entry = entries[static_cast<int>(j)];
    if (entry.alpha != alpha) entry = {alpha, cost<Order>(j, alpha)};
    return entry.cost;
  }

  std::vector<Entry> entries = std::vector<Entry>(2 * static_cast<int>(longest_walk));
};

template <class T>
T log_sum(const T& theta, const T& alpha) {
  if (!is_positive(alpha) || std::isnan(value(theta))) return undefined<T>();
  if (std::isinf(value(theta))) return value(theta);
  const auto log_peak = [](const auto& t, const auto& a) { return (t - a * log(a)) / (1.0 + a); };
  const double shape = value(alpha), peak = exp(log_peak(value(theta), shape));
  if (peak * std::clamp(shape, 1e-3, 1.0) > largest_summed_peak) {
    const T log_j = log_peak(theta, alpha);
    return exp(log_j) * (1.0 + alpha) + 0.5 * (log_j + log(alpha / (1.0 + alpha))) - normal::log_sqrt_two_pi;
  }
  thread_local CostTable<order_of<T>> tables;
  const auto costs = [&table = tables, shape](double j) { return table(j, shape); };
  // A sharp peak's neighbours differ by more than exp can hold.
  double centre = std::max(1.0, std::floor(peak));
  centre += value(theta) > costs(centre + 1)[0] - costs(centre)[0];
  CountSeries<order_of<T>, decltype(costs)> series(value(theta), costs, centre);
  series.add_from(1, sqrt(peak / (1 + shape)));
  return series.log_sum(offset(theta), offset(alpha));
}

}  // namespace

const abi::Function tweedie_log_sum = function_of<2, 2, [](const auto* x) { return log_sum(x[0], x[1]); }>();

}  // namespace tmbpy::special
