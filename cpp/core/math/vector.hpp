// The operators on SIMD vectors. Each fast formula states where it is accurate, and other lanes go to the
// scalar definition, so that a lane's result never depends on its neighbours.
#pragma once

#include <xsimd/xsimd.hpp>

#include "math/gamma.hpp"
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
