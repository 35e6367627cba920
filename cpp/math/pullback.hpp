// The derivative of each operator, written once and at first order. Higher orders apply it again.
#pragma once

#include <cmath>
#include <utility>

#include "abi/operators.hpp"
#include "math/normal.hpp"

namespace tmbpy {

// What the operands `a` and `b` receive of the adjoint `g` of the result `r`.
// T is a number or a symbol. Its `*` must absorb zeros, so that 0 * infinity and 0 * NaN pass nothing on.
template <class T>
[[gnu::always_inline]] inline std::pair<T, T> pullback(Op op, const T& g, const T& a, const T& b, const T& r) {
  const T zero = g.number(0), one = g.number(1);
  const auto inverse = [&](const T& x) { return one.apply(Op::div, x); };
  const auto first = [&](const T& slope) { return std::pair{g * slope, zero}; };
  const auto bell = [&] { return g.number(M_2_SQRTPI) * (-(a * a)).apply(Op::exp); };
  switch (op) {
    case Op::input:
    case Op::result:
    case Op::freeze:
    case Op::constant:
    case Op::less:
    case Op::less_equal:
    case Op::equal:
    case Op::sign: break;
    case Op::add: return {g, g};
    case Op::sub: return {g, -g};
    case Op::mul:
    case Op::mulz: return {g * b, g * a};
    case Op::div: {
      const T to_numerator = g * inverse(b);
      return {to_numerator, -(to_numerator * r)};
    }
    case Op::log_add_exp: {
      const T lead = a + -b;
      return {g * lead.apply(Op::logistic), g * (-lead).apply(Op::logistic)};
    }
    case Op::normal_ratio: {
      const T next = a.apply(op, b + one), is_first = b.apply(Op::equal, zero);
      return first(r * ((one + -is_first) * (next + -r) + -(is_first * next)));
    }
    case Op::pow: return {g * (b * a.apply(Op::pow, b + -one)), g * (r * a.apply(Op::log))};
    case Op::polygamma:
    case Op::stirling_error: return first(a.apply(op, b + one));
    case Op::copy:
    case Op::offset: return {g, zero};
    case Op::neg: return {-g, zero};
    case Op::abs: return first(a.apply(Op::sign));
    case Op::sqrt: return first(g.number(0.5) * inverse(r));
    case Op::exp: return first(r);
    case Op::expm1: return first(a.apply(Op::exp));
    case Op::log: return first(inverse(a));
    case Op::log1p: return first(inverse(one + a));
    case Op::sin: return first(a.apply(Op::cos));
    case Op::cos: return first(-a.apply(Op::sin));
    case Op::tan: return first(one + r * r);
    case Op::asin: return first(inverse(((one + a) * (one + -a)).apply(Op::sqrt)));
    case Op::acos: return first(-inverse(((one + a) * (one + -a)).apply(Op::sqrt)));
    case Op::atan: return first(inverse(one + a * a));
    case Op::sinh: return first(a.apply(Op::cosh));
    case Op::cosh: return first(a.apply(Op::sinh));
    case Op::tanh: return first(one + -(r * r));
    case Op::asinh: return first(inverse((one + a * a).apply(Op::sqrt)));
    case Op::acosh: return first(inverse(((a + one) * (a + -one)).apply(Op::sqrt)));
    case Op::atanh: return first(inverse((one + a) * (one + -a)));
    case Op::erf: return first(bell());
    case Op::erfc: return first(-bell());
    case Op::logistic: return first(r * (-a).apply(Op::logistic));
    case Op::log1m_exp: return first(-(a + -r).apply(Op::exp));
    case Op::normal_cdf: return first(g.number(1 / normal::sqrt_two_pi) * (g.number(-0.5) * (a * a)).apply(Op::exp));
    case Op::log_normal_cdf: return first(a.apply(Op::normal_ratio, zero));
    case Op::normal_quantile: return first(g.number(normal::sqrt_two_pi) * (g.number(0.5) * (r * r)).apply(Op::exp));
    case Op::normal_quantile_of_log: return first(inverse(r.apply(Op::normal_ratio, zero)));
    case Op::lgamma: return first(a.apply(Op::polygamma, zero));
  }
  return {zero, zero};
}

}  // namespace tmbpy
