// The operators on SIMD vectors. Each fast formula states where it is accurate, and other lanes go to the
// scalar definition, so that a lane's result never depends on its neighbours.
#pragma once

#include <xsimd/xsimd.hpp>

#include "math/gamma.hpp"
#include "math/normal.hpp"
#include "math/scalar.hpp"

namespace tmbpy::simd {

template <class V>
V mulz(V a, V b) {
  return select((a != V(0.0)) & (b != V(0.0)), a * b, V(0.0));
}

template <class V>
V mulz_add(V a, V b, V c) {
  return select((a != V(0.0)) & (b != V(0.0)), fma(a, b, c), c);
}

template <class V>
V indicator(typename V::batch_bool_type condition) {
  return select(condition, V(1.0), V(0.0));
}

template <class V>
__attribute__((noinline)) V by_lane(Op op, V a, V b, V result, std::uint64_t keep) {
  double first[V::size], second[V::size], lanes[V::size];
  a.store_unaligned(first);
  b.store_unaligned(second);
  result.store_unaligned(lanes);
  for (std::size_t i = 0; i < V::size; i++)
    if (!(keep >> i & 1)) lanes[i] = evaluate(op, first[i], second[i]);
  return V::load_unaligned(lanes);
}

template <class V>
V where(typename V::batch_bool_type accurate, V fast, Op op, V a, V b = V(0.0)) {
  if (all(accurate)) [[likely]]
    return fast;
  return by_lane(op, a, b, fast, accurate.mask());
}

template <class V>
auto ordinary_positive(V x) {
  return (x > V(1e-300)) & (x < V(1e300));
}

template <class V>
V exp(V x) {
  return where((abs(x) < V(708.0)) | (x < V(-746.0)), xsimd::exp(x), Op::exp, x);
}

template <class V>
V expm1(V x) {
  return where(abs(x) < V(708.0), xsimd::expm1(x), Op::expm1, x);
}

template <class V>
V log(V x) {
  return where(ordinary_positive(x), xsimd::log(x), Op::log, x);
}

template <class V>
V log1p(V x) {
  return where(ordinary_positive(x + 1.0), xsimd::log1p(x), Op::log1p, x);
}

template <class V>
V tanh(V x) {
  return where(abs(x) < V(300.0), xsimd::tanh(x), Op::tanh, x);
}

template <class V>
V sin(V x) {
  return where(abs(x) < V(1e5), xsimd::sin(x), Op::sin, x);
}

template <class V>
V cos(V x) {
  return where(abs(x) < V(1e5), xsimd::cos(x), Op::cos, x);
}

template <class V>
V log_add_exp(V a, V b) {
  const V gap = abs(a - b);
  return where(gap < V(708.0), max(a, b) + xsimd::log1p(xsimd::exp(-gap)), Op::log_add_exp, a, b);
}

template <class V>
V logistic(V x) {
  return where(abs(x) < V(708.0), 1.0 / (1.0 + xsimd::exp(-x)), Op::logistic, x);
}

// For |x| < 26.5. It is several times more accurate than xsimd's.
template <class V>
V unchecked_erfc(V x) {
  // Chebyshev's interpolant of (z + 4) exp(z^2) erfc(z) in t = (z - 4) / (z + 4) on [-1, 3/4], highest power first.
  static constexpr double polynomial[] = {
      9.084541771213907e-10,  -6.36903746253068e-10,   -1.5213206819950384e-08, 3.3863100022513686e-09,
      1.2397022621920958e-07, -7.900030007324783e-08,  -8.46291501725211e-07,   1.4268525380407012e-06,
      4.694619976583313e-06,  -1.886213507131139e-05,  -3.635296646587849e-06,  0.00017681319046764806,
      -0.0004550526455639654, -0.00028095893558087193, 0.0061120556492774555,   -0.02637005333230321,
      0.07638151490987771,    -0.17401093724044453,    0.33085158787798813,     -0.5408538313132201,
      0.7732087022652374,     -0.9765487290808821,     1.095995661000491};
  const V z = abs(x), inverse = 1.0 / (z + 4.0), t = fma(z + z, inverse, V(-1.0));
  V scaled(0.0);
  for (const double coefficient : polynomial) scaled = fma(scaled, t, V(coefficient));
  // The square of `head` is exact, and the rest of the exponent is below 1e-4.
  const V head = (z + 0x1p33) - 0x1p33, rest = (head - z) * (head + z);
  const V tail = scaled * inverse * xsimd::exp(-head * head) * (1.0 + rest * (1.0 + rest * (0.5 + rest * (1.0 / 6))));
  return select(x < V(0.0), 2.0 - tail, tail);
}

template <class V>
V erfc(V x) {
  return where(abs(x) < V(26.5), unchecked_erfc(x), Op::erfc, x);
}

template <class V>
V normal_cdf(V x) {
  return 0.5 * simd::erfc(-x * M_SQRT1_2);
}

template <class V>
V log_normal_cdf(V x) {
  const V tail = normal_cdf(-abs(x));
  return where(abs(x) < V(30.0), select(x > V(0.0), xsimd::log1p(-tail), xsimd::log(tail)), Op::log_normal_cdf, x);
}

template <class V>
V normal_ratio(V x, int order) {
  if (order >= normal::orders) return V(NAN);
  const V first = xsimd::exp(-0.5 * x * x) / (0.5 * normal::sqrt_two_pi * unchecked_erfc(-x * M_SQRT1_2));
  return where((x >= V(normal::start_of_tail)) & (x < V(30.0)), normal::ratio_from_first(first, x, order),
               Op::normal_ratio, x, V(static_cast<double>(order)));
}

template <class V>
V lgamma(V x) {
  return where(ordinary_positive(x), gamma::log_gamma(x), Op::lgamma, x);
}

template <class V>
V polygamma(V x, int order) {
  if (order >= gamma::orders) return V(NAN);
  return where(ordinary_positive(x), gamma::polygamma(x, order), Op::polygamma, x, V(static_cast<double>(order)));
}

template <class V>
V stirling_error(V x, int order) {
  if (order >= gamma::orders) return V(NAN);
  return where(ordinary_positive(x), gamma::stirling_error(x, order), Op::stirling_error, x,
               V(static_cast<double>(order)));
}

}  // namespace tmbpy::simd
