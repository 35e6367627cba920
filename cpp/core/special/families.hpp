// What each family's file defines. abi/special.hpp gives the arguments.
#pragma once

#include "abi/function.hpp"

namespace tmbpy::special {

extern const abi::Function gamma_cdf, gamma_quantile, poisson_cdf;
extern const abi::Function beta_cdf, beta_quantile;
extern const abi::Function bessel_k, matern;
extern const abi::Function bessel_i, bessel_j, bessel_y;
extern const abi::Function tweedie_log_sum;
extern const abi::Function compois_log_sum, compois_theta, combinom_log_sum, combinom_theta;

}  // namespace tmbpy::special
