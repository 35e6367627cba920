#include "core/special/bessel_k.hpp"

#include "core/special/families.hpp"

namespace tmbpy::special {
namespace {

// 2 (x/2)^nu K(x, nu) / gamma(nu). With the power inside the integral, it is the mean of exp(-x^2 / 4G) for a
// gamma variable G, whose derivatives do not cancel at short distances.
template <class T>
T correlation(const T& x, const T& nu) {
  const double at = value(x);
  if (!(at >= 0 && value(nu) > 0 && value(nu) <= largest_bessel_order)) return undefined<T>();
  if (at < 1e-300 || at == INFINITY) return at < 1 ? 1 : 0;
  // About where the weights peak, so that their moments do not cancel.
  const double log_half = log(0.5 * at), centre = std::max(0.0, log(value(nu)) - log_half);
  ExponentialSum<order_of<T>> sum;
  const double height =
      for_bessel_nodes<order_of<T>>(at, value(nu), [&](double t, double, double exp_t, double weight, double mirrored) {
        sum.add(weight, -0.5 * at / exp_t, sum.linear(t - centre));
        sum.add(mirrored, -0.5 * at * exp_t, sum.linear(-t - centre));
      });
  const T stretch = offset(x) / at;
  return sum.at(stretch * (stretch + 2.0), offset(nu)) *
         exp(nu * log_half + centre * offset(nu) - log_gamma(nu) + (height - at));
}

}  // namespace

const abi::Function bessel_k =
    function_of<3, 2, [](const auto* x) { return scaled_bessel_k(x[0], x[1], value(x[2]) != 0); }>();
const abi::Function matern = function_of<2, 2, [](const auto* x) { return correlation(x[0], x[1]); }>();

}  // namespace tmbpy::special
