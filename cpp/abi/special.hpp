// The special functions that the core computes for templates.
#pragma once

namespace tmbpy::abi {

// Each has derivatives in the arguments before a semicolon, and is NaN outside its domain.
enum class Special : int {
  gamma_cdf,         // x, shape; tail
  gamma_quantile,    // p, shape; tail
  beta_cdf,          // x, shape1, shape2; tail
  beta_quantile,     // p, shape1, shape2; tail
  poisson_cdf,       // mean; count, tail
  bessel_i,          // x, order; whether to divide by exp(x)
  bessel_k,          // x, order; whether to multiply by exp(x)
  bessel_j,          // x, order
  bessel_y,          // x, order
  matern,            // distance, smoothness
  tweedie_log_sum,   // theta, alpha: the log of the sum of exp(j theta) / (j! gamma(j alpha))
  compois_log_sum,   // theta, nu: the log of the sum of exp(j theta) / j!^nu
  compois_theta,     // log mean, nu: the theta at which those terms have that mean
  combinom_log_sum,  // theta, nu; size: the log of the sum of exp(j theta) choose(size, j)^nu
  combinom_theta,    // mean, nu; size
};

// The argument `tail` is the sum of those that apply.
inline constexpr int upper_tail = 1, log_probability = 2;

}  // namespace tmbpy::abi
