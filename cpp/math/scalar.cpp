#include "math/scalar.hpp"

#include <math.h>

#include "math/gamma.hpp"
#include "math/normal.hpp"

namespace tmbpy {
namespace {

// Each derivative of the cotangent is a polynomial in the cotangent.
double cotangent_derivative(double angle, int order) {
  std::array<double, gamma::orders + 2> polynomial{0, 1};
  for (int n = 0; n < order; n++) {
    decltype(polynomial) next{};
    for (int k = 1; k <= n + 1; k++) {
      next[k - 1] -= k * polynomial[k];
      next[k + 1] -= k * polynomial[k];
    }
    polynomial = next;
  }
  const double cotangent = 1 / std::tan(angle);
  double total = 0;
  for (int k = order + 1; k >= 0; k--) total = total * cotangent + polynomial[k];
  return total;
}

double polygamma(double x, int order) {
  if (order < 0 || order >= gamma::orders) return NAN;
  if (x >= 0) return gamma::polygamma(x, order);
  const double fraction = x - std::round(x), pi = M_PI;
  if (fraction == 0) return NAN;
  const double mirrored = gamma::polygamma(1 - x, order);
  return (order % 2 ? -mirrored : mirrored) - gamma::power(pi, order + 1) * cotangent_derivative(pi * fraction, order);
}

double log_gamma(double x) {
  int sign;  // std::lgamma writes this to a global, which threads would race for
  return lgamma_r(x, &sign);
}

double log_add_exp(double a, double b) {
  if (a == b) return a + M_LN2;
  return a < b ? b + std::log1p(std::exp(a - b)) : a + std::log1p(std::exp(b - a));
}

double logistic(double x) {
  const double odds = std::exp(-std::abs(x));
  return (x < 0 ? odds : 1) / (1 + odds);
}

}  // namespace

double evaluate(Op op, double a, double b) {
  switch (op) {
    case Op::input:
    case Op::result:
    case Op::constant: break;
    case Op::add: return a + b;
    case Op::sub: return a - b;
    case Op::mul: return a * b;
    case Op::mulz: return mulz(a, b);
    case Op::div: return a / b;
    case Op::pow: return std::pow(a, b);
    case Op::log_add_exp: return log_add_exp(a, b);
    case Op::less: return a < b;
    case Op::less_equal: return a <= b;
    case Op::equal: return a == b;
    case Op::normal_ratio: return normal::ratio(a, static_cast<int>(b));
    case Op::polygamma: return polygamma(a, static_cast<int>(b));
    case Op::stirling_error: return a > 0 && b < gamma::orders ? gamma::stirling_error(a, static_cast<int>(b)) : NAN;
    case Op::copy:
    case Op::freeze: return a;
    case Op::offset: return 0;
    case Op::neg: return -a;
    case Op::abs: return std::abs(a);
    case Op::sign: return a > 0 ? 1 : a == 0 ? 0 : -1;  // as CppAD's, also at a NaN
    case Op::sqrt: return std::sqrt(a);
    case Op::exp: return std::exp(a);
    case Op::expm1: return std::expm1(a);
    case Op::log: return std::log(a);
    case Op::log1p: return std::log1p(a);
    case Op::sin: return std::sin(a);
    case Op::cos: return std::cos(a);
    case Op::tan: return std::tan(a);
    case Op::asin: return std::asin(a);
    case Op::acos: return std::acos(a);
    case Op::atan: return std::atan(a);
    case Op::sinh: return std::sinh(a);
    case Op::cosh: return std::cosh(a);
    case Op::tanh: return std::tanh(a);
    case Op::asinh: return std::asinh(a);
    case Op::acosh: return std::acosh(a);
    case Op::atanh: return std::atanh(a);
    case Op::erf: return std::erf(a);
    case Op::erfc: return std::erfc(a);
    case Op::logistic: return logistic(a);
    case Op::log1m_exp: return a > -M_LN2 ? std::log(-std::expm1(a)) : std::log1p(-std::exp(a));
    case Op::normal_cdf: return normal::cdf(a);
    case Op::log_normal_cdf: return normal::log_cdf(a);
    case Op::normal_quantile: return normal::quantile(a);
    case Op::normal_quantile_of_log: return normal::quantile_of_log(a);
    case Op::lgamma: return log_gamma(a);
  }
  return NAN;
}

}  // namespace tmbpy
