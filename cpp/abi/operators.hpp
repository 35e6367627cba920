// The scalar operators that a recorded template consists of.
#pragma once

#include <cstdint>

namespace tmbpy {

// Ordered by the number of operands: none, two, one.
enum class Op : std::uint8_t {
  input,
  result,  // of a call to a block operator
  constant,

  add,
  sub,
  mul,
  mulz,  // a product that is zero if either factor is, even beside an infinity or a NaN
  div,
  pow,
  log_add_exp,  // log(exp(a) + exp(b))
  less,         // comparisons give 1 or 0
  less_equal,
  equal,
  normal_ratio,    // (x, order), where the order is a constant: see math/normal.hpp
  polygamma,       // likewise
  stirling_error,  // likewise, the derivative of that order; x must be positive

  copy,    // an operand of such a call
  freeze,  // the operand's value, with no derivatives
  offset,  // zero, with the operand's derivatives
  neg,
  abs,
  sign,
  sqrt,
  exp,
  expm1,
  log,
  log1p,
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  sinh,
  cosh,
  tanh,
  asinh,
  acosh,
  atanh,
  erf,
  erfc,
  logistic,
  log1m_exp,  // log(1 - exp(a))
  normal_cdf,
  log_normal_cdf,
  normal_quantile,
  normal_quantile_of_log,
  lgamma,
};

// The operators of one operand that C and CppAD both have under the same name.
// clang-format off
#define TMBPY_C_FUNCTIONS(X)                                                                    \
  X(abs) X(sqrt) X(exp) X(expm1) X(log) X(log1p) X(sin) X(cos) X(tan) X(asin) X(acos) X(atan) \
  X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) X(atanh) X(erf) X(erfc)
// clang-format on

constexpr bool is_leaf(Op op) { return op <= Op::constant; }
constexpr bool is_binary(Op op) { return op >= Op::add && op <= Op::stirling_error; }

}  // namespace tmbpy
