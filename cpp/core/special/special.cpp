#include "core/special/special.hpp"

#include "core/special/families.hpp"

namespace tmbpy {

const abi::Function* special_function(abi::Special which) {
  switch (which) {
    case abi::Special::gamma_cdf: return &special::gamma_cdf;
    case abi::Special::gamma_quantile: return &special::gamma_quantile;
    case abi::Special::beta_cdf: return &special::beta_cdf;
    case abi::Special::beta_quantile: return &special::beta_quantile;
    case abi::Special::poisson_cdf: return &special::poisson_cdf;
    case abi::Special::bessel_i: return &special::bessel_i;
    case abi::Special::bessel_k: return &special::bessel_k;
    case abi::Special::bessel_j: return &special::bessel_j;
    case abi::Special::bessel_y: return &special::bessel_y;
    case abi::Special::matern: return &special::matern;
    case abi::Special::tweedie_log_sum: return &special::tweedie_log_sum;
    case abi::Special::compois_log_sum: return &special::compois_log_sum;
    case abi::Special::compois_theta: return &special::compois_theta;
    case abi::Special::combinom_log_sum: return &special::combinom_log_sum;
    case abi::Special::combinom_theta: return &special::combinom_theta;
  }
  return nullptr;
}

bool is_special(const abi::Function& function) {
  for (int k = 0; const abi::Function* special = special_function(static_cast<abi::Special>(k)); k++)
    if (special->taylor == function.taylor) return true;
  return false;
}

}  // namespace tmbpy
