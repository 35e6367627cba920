// Distribution functions and quantiles of a family whose density is log-concave on a free scale y, such as log x.
// Only the shapes pass through the family's series; derivatives in x come from the density.
#pragma once

#include <algorithm>
#include <numbers>

#include "abi/special.hpp"
#include "core/special/expansions.hpp"
#include "core/special/root.hpp"

namespace tmbpy::special {

// A distribution around one point. S carries the derivatives in its shapes.
template <class S>
struct Local {
  S log_density;  // of y
  S tail_ratio;   // the nearer tail over that density
  bool upper;     // which tail that is
  double unit;    // dx/dy
  S slope;        // of the log density of x, in that unit
  S curvature;    // likewise

  double sign() const { return upper ? -1 : 1; }
};

// From here on series grow long, and a tail is near enough to a normal one for a fixed quadrature rule.
inline constexpr double large_shape = 500;

struct QuadratureNode {
  double at, weight;
};

// Gauss and Legendre's, on [0, 1].
const std::array<QuadratureNode, 32>& quadrature_rule();

// The integral of exp(log_fall(s)) from 0 outwards, where log_fall(s) is about -slope s - curvature s^2 / 2.
template <class S, class LogFall>
S integrate_tail(double slope, double curvature, LogFall log_fall) {
  constexpr double depth = 50;
  const double reach = 2 * depth / (slope + std::hypot(slope, sqrt(2 * depth) * sqrt(curvature)));
  S total = 0;
  for (const auto [at, weight] : quadrature_rule()) total += weight * exp(log_fall(reach * at));
  return reach * total;
}

// log(x / mean). `excess` is that ratio less 1, computed without cancelling.
template <class S>
S log_of_ratio(double x, const S& mean, const S& excess) {
  return abs(value(excess)) < 0.5 ? log1p(excess) : log(x / value(mean)) - log1p(offset(mean) / value(mean));
}

// The shapes' own scalar: T without its first variable.
template <class T>
struct WithoutFirst {
  using type = double;
};
template <int Variables, int Order>
  requires(Variables > 1)
struct WithoutFirst<Jet<Variables, Order>> {
  using type = Jet<Variables - 1, Order>;
};

template <class T>
typename WithoutFirst<T>::type shape_variable(const T& shape, int number) {
  if constexpr (is_jet<typename WithoutFirst<T>::type>) {
    return {shape.value(), number};
  } else {
    return value(shape);
  }
}

// Within each degree, the monomials without the first variable come last.
template <class T, class S>
T widen(const S& x) {
  T wide = value(x);
  if constexpr (is_jet<S>)
    for (int degree = 1; degree <= S::order; degree++) {
      const int begin = monomial_count(S::variables, degree - 1), end = monomial_count(S::variables, degree);
      std::copy_backward(x.coefficients.data() + begin, x.coefficients.data() + end,
                         wide.coefficients.data() + monomial_count(T::variables, degree));
    }
  return wide;
}

// Neighbouring observations nearly always share their shapes, so a thread keeps the last normalising constant.
template <class Compute>
auto remembered(double first_shape, double second_shape, Compute compute) {
  thread_local struct {
    double first = 0, second = 0;
    decltype(compute()) constant = 0;
  } last;
  if (last.first != first_shape || last.second != second_shape) last = {first_shape, second_shape, compute()};
  return last.constant;
}

struct Tail {
  explicit Tail(double code)
      : upper(code == abi::upper_tail || code == abi::upper_tail + abi::log_probability),
        logged(code >= abi::log_probability) {}

  // The probability at the lower or upper end of the support.
  double at_end(bool upper_end) const { return upper_end != upper ? (logged ? 0 : 1) : (logged ? -INFINITY : 0); }

  bool upper, logged;
};

template <class T, class S>
T probability(const Local<S>& local, const T& x, Tail tail) {
  T ratio = widen<T>(local.tail_ratio);
  if constexpr (is_jet<T>) {
    const T step = offset(x), slope = widen<T>(local.slope);
    const T bend = (widen<T>(local.curvature) + slope * slope) * (1.0 / 6);
    const auto scaled = [&](const T& term) { return apply(Op::mulz, term, step / local.unit); };
    ratio += local.sign() * scaled(1.0 + scaled(0.5 * slope + scaled(bend)));
  }
  if (tail.upper == local.upper && tail.logged) return widen<T>(local.log_density) + log(ratio);
  T nearer = apply(Op::mulz, widen<T>(exp(local.log_density)), ratio);
  if (value(nearer) > 1) nearer = offset(nearer) + 1.0;
  if (tail.upper == local.upper) return nearer;
  return tail.logged ? log1p(-nearer) : 1.0 - nearer;
}

// The logs of both tails that a quantile is asked for.
struct Target {
  Target(double p, Tail tail) {
    const double own = tail.logged ? p : log(p), other = tail.logged ? evaluate(Op::log1m_exp, p, p) : log1p(-p);
    log_lower = tail.upper ? other : own;
    log_upper = tail.upper ? own : other;
  }

  bool is_valid() const { return log_lower <= 0 && log_upper <= 0; }
  double normal_score() const {
    // A start needs no more than this, 26.2.22 of Abramowitz and Stegun.
    const double s = sqrt(-2 * std::min(log_lower, log_upper));
    const double score = s - (2.30753 + 0.27061 * s) / (1 + s * (0.99229 + 0.04481 * s));
    return log_lower < log_upper ? -score : score;
  }

  double log_lower, log_upper;
};

// A step in y of fourth order, on the log of the nearer tail. `slope` and `curvature` are of the log density of y.
inline RootStep step_to_quantile(const Local<double>& local, double slope, double curvature, const Target& target) {
  const double excess = local.log_density + log(local.tail_ratio) - (local.upper ? target.log_upper : target.log_lower);
  const double newton = -local.sign() * excess * local.tail_ratio;
  // The log tail's second and third derivatives over its first, times powers of the step.
  const double second = slope * newton + excess, third = second * (second + excess) + curvature * newton * newton;
  const double size = std::max(abs(second), sqrt(abs(third)));
  if (!(size < 1)) return {-newton, newton, false};
  const double step = newton * (1 + 0.5 * second) / (1 + second + third / 6);
  return {-newton, step, std::max(size, abs(step)) < 1e-4};
}

// The quantile `x` as a function of `p` and the shapes, by reverting the distribution function's series.
template <class T, class S>
T expand_quantile(const Local<S>& local, double x, const T& p, Tail tail) {
  const double log_density = value(local.log_density);
  const S density = exp(offset(local.log_density));  // relative to its value, which may underflow
  const T moved =
      tail.logged ? expm1(offset(p)) * exp(value(p) - log_density) : apply(Op::mulz, offset(p), T(exp(-log_density)));
  const T gap = (tail.upper ? -moved : moved) - local.sign() * widen<T>(offset(density * local.tail_ratio));
  const auto times = [](const T& a, const T& b) { return apply(Op::mulz, a, b); };
  const T w = times(gap, widen<T>(1.0 / density)), slope = widen<T>(local.slope);
  const T bend = widen<T>((2.0 * local.slope * local.slope - local.curvature) * (1.0 / 6));
  return x + times(local.unit * w, 1.0 + times(w, times(w, bend) - 0.5 * slope));
}

}  // namespace tmbpy::special
