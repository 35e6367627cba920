// The log densities of scalars, in R's parameterisations.
#pragma once

#include "tmbpy/special.hpp"

namespace tmbpy::model::log_density {

// Makes 0 * log(0) zero at the edges.
template <class Type>
Type times(const Type& factor, const Type& logarithm) {
  return apply(Op::mulz, factor, logarithm);
}

template <class Type>
Type on_positive_half(const Type& x, const Type& log_density) {
  return choose(is_below(x, 0), Type(-INFINITY), log_density);
}

template <class Type>
Type dnorm(const Type& x, const Type& mean, const Type& sd) {
  const Type z = (x - mean) / sd;
  return -0.5 * (z * z) - (log(sd) + log_sqrt_two_pi);
}

template <class Type>
Type dt(const Type& x, const Type& df) {
  return log_gamma_ratio(0.5 * df, Type(0.5)) - 0.5 * log(M_PI * df) - 0.5 * (df + 1.0) * log1p(x * x / df);
}

template <class Type>
Type dlogis(const Type& x, const Type& location, const Type& scale) {
  const Type half = 0.5 * ((x - location) / scale);
  return -2.0 * apply(Op::log_add_exp, half, -half) - log(scale);
}

template <class Type>
Type dsn(const Type& x, const Type& alpha) {
  return log_pnorm(alpha * x) - 0.5 * (x * x) + (M_LN2 - log_sqrt_two_pi);
}

template <class Type>
Type dSHASHo(const Type& x, const Type& mu, const Type& sigma, const Type& nu, const Type& tau) {
  const Type z = (x - mu) / sigma, w = tau * asinh(z) - nu, score = sinh(w);
  return apply(Op::log_add_exp, w, -w) - 0.5 * (score * score + log1p(z * z)) +
         (log(tau) - log(sigma) - (M_LN2 + log_sqrt_two_pi));
}

template <class Type>
Type dexp(const Type& x, const Type& rate) {
  return on_positive_half(x, log(rate) - rate * x);
}

template <class Type>
Type dweibull(const Type& x, const Type& shape, const Type& scale) {
  const Type log_z = log(x) - log(scale);
  return on_positive_half(x, times(shape - 1.0, log_z) - exp(shape * log_z) + (log(shape) - log(scale)));
}

template <class Type>
Type dgamma(const Type& x, const Type& shape, const Type& scale) {
  return times(shape - 1.0, log(x)) - x / scale - (lgamma(shape) + shape * log(scale));
}

template <class Type>
Type dlgamma(const Type& y, const Type& shape, const Type& scale) {
  const Type log_z = y - log(scale);
  return shape * log_z - exp(log_z) - lgamma(shape);
}

template <class Type>
Type dbeta(const Type& x, const Type& shape1, const Type& shape2) {
  const Type log_beta = lgamma(shape1) + lgamma(shape2) - lgamma(shape1 + shape2);
  return times(shape1 - 1.0, log(x)) + times(shape2 - 1.0, log1p(-x)) - log_beta;
}

// Each power of a large df is that of a number near 1.
template <class Type>
Type df(const Type& x, const Type& df1, const Type& df2) {
  const Type a = 0.5 * df1, b = 0.5 * df2, log_ratio = log(df1 / df2), log_odds = log(x) + log_ratio;
  return log_ratio - formula::lbeta(a, b) - times(a - 1.0, softplus(-log_odds)) - (b + 1.0) * softplus(log_odds);
}

template <class Type>
Type dtweedie(const Type& y, const Type& mu, const Type& phi, const Type& p) {
  const Type claims = exp((2.0 - p) * log(mu)) / (phi * (2.0 - p));
  const Type if_positive = tweedie_log_series(y, phi, p) - log(y) - y * claims / mu * ((2.0 - p) / (p - 1.0));
  return times(1.0 - is_at(y, 0), if_positive) - claims;
}

template <class Type>
Type dpois(const Type& x, const Type& lambda) {
  return times(x, log(lambda)) - lambda - lgamma(x + 1.0);
}

template <class Type>
Type dbinom(const Type& k, const Type& size, const Type& prob) {
  return times(k, log(prob)) + times(size - k, log1p(-prob)) + log_choose(size, k);
}

// It counts the rarer outcome, so that one softplus serves and nothing cancels.
template <class Type>
Type binomial_kernel(const Type& k, const Type& size, const Type& logit_p) {
  const Type mostly = apply(Op::less, size - k, k), rarer = choose(mostly, size - k, k);
  const Type logit = (1.0 - 2.0 * mostly) * logit_p;
  return times(rarer, logit) - times(size, softplus(logit));
}

template <class Type>
Type dbinom_robust(const Type& k, const Type& size, const Type& logit_p) {
  return binomial_kernel(k, size, logit_p) + times(apply(Op::less, Type(1), size), log_choose(size, k));
}

template <class Type>
Type dnbinom(const Type& x, const Type& size, const Type& prob) {
  return log_gamma_ratio(size, x) - lgamma(x + 1.0) + size * log(prob) + times(x, log1p(-prob));
}

// The odds are mean / size, and the inflation 1 + odds is variance / mean.
template <class Type>
Type negative_binomial(const Type& x, const Type& size, const Type& log_odds, const Type& log_inflation) {
  return log_gamma_ratio(size, x) - lgamma(x + 1.0) + times(x, log_odds) - (size + x) * log_inflation;
}

template <class Type>
Type dnbinom2(const Type& x, const Type& mu, const Type& var) {
  const Type size = mu * mu / (var - mu), odds = mu / size;
  return negative_binomial(x, size, log(odds), log1p(odds));
}

template <class Type>
Type dnbinom_logit(const Type& x, const Type& size, const Type& logit_p) {
  return negative_binomial(x, size, -logit_p, softplus(-logit_p));
}

// The size is written as callers write its inverse, so that the graph finds their dispersion again.
template <class Type>
Type dnbinom_robust(const Type& x, const Type& log_mu, const Type& log_var_minus_mu) {
  const Type log_odds = log_var_minus_mu - log_mu;
  return negative_binomial(x, exp(2.0 * log_mu - log_var_minus_mu), log_odds, softplus(log_odds));
}

// Where there are no extra zeros, the shift keeps a tiny probability from underflowing.
template <class Type>
Type zero_inflated(const Type& x, const Type& plain, const Type& zip) {
  const Type shift = times(is_at(zip, 0), plain);
  const Type at_zero = shift + log(times(zip, exp(-shift)) + (1.0 - zip) * exp(plain - shift));
  return choose(is_at(x, 0), at_zero, plain + log1p(-zip));
}

template <class Type>
Type dzipois(const Type& x, const Type& lambda, const Type& zip) {
  return zero_inflated(x, log_density::dpois(x, lambda), zip);
}

template <class Type>
Type dzinbinom(const Type& x, const Type& size, const Type& prob, const Type& zip) {
  return zero_inflated(x, log_density::dnbinom(x, size, prob), zip);
}

template <class Type>
Type dzinbinom2(const Type& x, const Type& mu, const Type& var, const Type& zip) {
  return zero_inflated(x, log_density::dnbinom2(x, mu, var), zip);
}

template <class Type>
Type conway_maxwell_poisson(const Type& x, const Type& log_lambda, const Type& nu) {
  return times(x, log_lambda) - nu * lgamma(x + 1.0) - formula::compois_calc_logZ(log_lambda, nu);
}

template <class Type>
Type dcompois(const Type& x, const Type& mode, const Type& nu) {
  return conway_maxwell_poisson(x, nu * log(mode), nu);
}

template <class Type>
Type dcompois2(const Type& x, const Type& mean, const Type& nu) {
  return conway_maxwell_poisson(x, formula::compois_calc_loglambda(log(mean), nu), nu);
}

template <class Type>
Type dcombinom(const Type& y, const Type& size, const Type& logitp, const Type& nu) {
  return times(y, logitp) + nu * log_choose(size, y) - formula::combinom_calc_logZ(logitp, nu, size);
}

template <class Type>
Type dcombinom2(const Type& y, const Type& size, const Type& mean, const Type& nu) {
  return log_density::dcombinom(y, size, formula::combinom_calc_logitp(mean, nu, size), nu);
}

}  // namespace tmbpy::model::log_density

// The most used, for instances.hpp. The others are compiled with the templates that call them.
#define TMBPY_DENSITY_INSTANCES(prefix, Type)                                                                   \
  prefix Type tmbpy::model::log_density::dnorm(const Type&, const Type&, const Type&);                          \
  prefix Type tmbpy::model::log_density::dgamma(const Type&, const Type&, const Type&);                         \
  prefix Type tmbpy::model::log_density::dpois(const Type&, const Type&);                                       \
  prefix Type tmbpy::model::log_density::dbinom(const Type&, const Type&, const Type&);                         \
  prefix Type tmbpy::model::log_density::negative_binomial(const Type&, const Type&, const Type&, const Type&); \
  prefix Type tmbpy::model::log_gamma_ratio(const Type&, const Type&);                                          \
  prefix Type tmbpy::choose(const Type&, const Type&, const Type&);
