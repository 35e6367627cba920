#include "tmbpy/r_maths.hpp"

#include "tmbpy/atomic_special.hpp"
#include "tmbpy/distributions.hpp"

namespace tmbpy::model {
namespace {

double beta_tail(double x, double rest, double a, double b, int lower_tail, int log_p) {
  if (x > rest) return beta_tail(rest, x, b, a, !lower_tail, log_p);
  return atomic::toms708::pbeta(x, a, b, lower_tail, log_p);
}

double certainly(bool is_below, int lower_tail, int log_p) {
  const double p = is_below == static_cast<bool>(lower_tail);
  return log_p ? std::log(p) : p;
}

double whole_count(double x) { return std::floor(x + 1e-7); }

// The smallest count whose distribution function reaches p, by doubling and then bisection.
template <class Cdf>
double count_quantile(double p, int lower_tail, int log_p, double largest, Cdf cdf) {
  if (!(log_p ? p <= 0 : p >= 0 && p <= 1) || std::isnan(cdf(0.0))) return NAN;
  if (p == certainly(true, lower_tail, log_p)) return largest;
  const double slack = 64 * DBL_EPSILON * std::abs(p);
  const auto reaches = [&](double k) {
    return k >= largest || (lower_tail ? cdf(k) >= p - slack : cdf(k) <= p + slack);
  };
  double low = -1, high = 0;
  while (!reaches(high)) low = std::exchange(high, std::min(2 * high + 1, largest));
  for (double middle; middle = std::floor(low / 2 + high / 2), middle > low && middle < high;)
    (reaches(middle) ? high : low) = middle;
  return high;
}

// R's densities are zero outside the support.
double density_if(bool in_support, double x, int give_log, double log_density) {
  return exp_unless(give_log, in_support || std::isnan(x) ? log_density : -INFINITY);
}

bool is_count(double x) { return x >= 0 && std::abs(x - std::round(x)) <= 1e-7 * std::max(1.0, x); }

}  // namespace

// C linkage makes these the functions that atomic::Rmath declares.
extern "C" {

double Rf_fmax2(double x, double y) { return x < y || std::isnan(y) ? y : x; }
double Rf_fmin2(double x, double y) { return y < x || std::isnan(y) ? y : x; }
double Rf_log1pexp(double x) { return softplus(x); }
double Rf_log1mexp(double x) { return apply_unary(Op::log1m_exp, -x); }
double Rf_logspace_add(double logx, double logy) { return formula::logspace_add(logx, logy); }
double Rf_logspace_sub(double logx, double logy) { return formula::logspace_sub(logx, logy); }

double Rf_gammafn(double x) { return std::tgamma(x); }
double Rf_lgammafn(double x) { return apply_unary(Op::lgamma, x); }
double Rf_psigamma(double x, double order) { return order >= 0 && order < 100 ? apply(Op::polygamma, x, order) : NAN; }
double Rf_digamma(double x) { return Rf_psigamma(x, 0); }
double Rf_trigamma(double x) { return Rf_psigamma(x, 1); }
double Rf_lbeta(double a, double b) { return formula::lbeta(a, b); }
double Rf_beta(double a, double b) { return std::exp(Rf_lbeta(a, b)); }
double Rf_lchoose(double n, double k) {
  k = std::round(k);
  if (k <= 0) return k == 0 ? 0 : -INFINITY;
  if (n < 0) return Rf_lchoose(k - n - 1, k);
  return n - k + 1 > 0 ? -std::log(n + 1) - Rf_lbeta(n - k + 1, k + 1) : log_choose(n, k);
}
double Rf_choose(double n, double k) {
  const double negative_factors = std::round(k) - std::max(0.0, std::floor(n) + 1), size = std::exp(Rf_lchoose(n, k));
  return (negative_factors > 0 && std::fmod(negative_factors, 2) == 1 ? -1 : 1) *
         (n == std::floor(n) ? std::round(size) : size);
}

double Rf_bessel_i(double x, double nu, double expo) { return atomic::bessel_utils::bessel_i(x, nu, expo); }
double Rf_bessel_k(double x, double nu, double expo) { return atomic::bessel_utils::bessel_k(x, nu, expo); }
double Rf_bessel_j(double x, double nu) { return formula::besselJ(x, nu); }
double Rf_bessel_y(double x, double nu) { return formula::besselY(x, nu); }

double Rf_dnorm4(double x, double mean, double sd, int give_log) {
  return exp_unless(give_log, log_density::dnorm(x, mean, sd));
}
double Rf_pnorm5(double q, double mean, double sd, int lower_tail, int log_p) {
  const double z = sd >= 0 ? (q - mean) / sd : NAN;
  return apply_unary(log_p ? Op::log_normal_cdf : Op::normal_cdf, lower_tail ? z : -z);
}
void Rf_pnorm_both(double q, double* lower, double* upper, int tails, int log_p) {
  if (tails != 1) *lower = Rf_pnorm5(q, 0, 1, true, log_p);
  if (tails != 0) *upper = Rf_pnorm5(q, 0, 1, false, log_p);
}
double Rf_qnorm5(double p, double mean, double sd, int lower_tail, int log_p) {
  const double z = apply_unary(log_p ? Op::normal_quantile_of_log : Op::normal_quantile, p);
  return sd >= 0 ? mean + sd * (lower_tail ? z : -z) : NAN;
}

double Rf_plogis(double q, double location, double scale, int lower_tail, int log_p) {
  const double z = scale > 0 ? (lower_tail ? q - location : location - q) / scale : NAN;
  return log_p ? -softplus(-z) : apply_unary(Op::logistic, z);
}
double Rf_qlogis(double p, double location, double scale, int lower_tail, int log_p) {
  const double z = log_p ? p - apply_unary(Op::log1m_exp, p) : formula::logit(p);
  return scale >= 0 ? location + scale * (lower_tail ? z : -z) : NAN;
}

double Rf_dgamma(double x, double shape, double scale, int give_log) {
  return density_if(x >= 0, x, give_log, log_density::dgamma(x, shape, scale));
}
double Rf_pgamma(double q, double shape, double scale, int lower_tail, int log_p) {
  return scale > 0 ? call_special<double>(abi::Special::gamma_cdf, {q / scale, shape, tail_code(lower_tail, log_p)})
                   : NAN;
}
double Rf_qgamma(double p, double shape, double scale, int lower_tail, int log_p) {
  return scale > 0
             ? scale * call_special<double>(abi::Special::gamma_quantile, {p, shape, tail_code(lower_tail, log_p)})
             : NAN;
}
double Rf_pchisq(double q, double df, int lower_tail, int log_p) { return Rf_pgamma(q, df / 2, 2, lower_tail, log_p); }
double Rf_qchisq(double p, double df, int lower_tail, int log_p) { return Rf_qgamma(p, df / 2, 2, lower_tail, log_p); }

double Rf_dbeta(double x, double a, double b, int give_log) {
  return density_if(x >= 0 && x <= 1, x, give_log, log_density::dbeta(x, a, b));
}
double Rf_pbeta(double q, double a, double b, int lower_tail, int log_p) {
  return atomic::toms708::pbeta(q, a, b, lower_tail, log_p);
}
double Rf_qbeta(double p, double a, double b, int lower_tail, int log_p) {
  return call_special<double>(abi::Special::beta_quantile, {p, a, b, tail_code(lower_tail, log_p)});
}

double Rf_dt(double x, double df, int give_log) {
  return df == INFINITY ? Rf_dnorm4(x, 0, 1, give_log) : exp_unless(give_log, log_density::dt(x, df));
}
double Rf_pt(double q, double df, int lower_tail, int log_p) {
  if (df == INFINITY) return Rf_pnorm5(q, 0, 1, lower_tail, log_p);
  const double odds = q * q / df;
  const double log_far_tail = beta_tail(1 / (1 + odds), 1 / (1 + 1 / odds), df / 2, 0.5, true, true) - M_LN2;
  return exp_unless(log_p, (q < 0) == static_cast<bool>(lower_tail) ? log_far_tail : Rf_log1mexp(-log_far_tail));
}
double Rf_qt(double p, double df, int lower_tail, int log_p) {
  if (df == INFINITY) return Rf_qnorm5(p, 0, 1, lower_tail, log_p);
  const double own = log_p ? p : std::log(p), other = log_p ? Rf_log1mexp(-p) : std::log1p(-p);
  const double both_tails = std::min(Rf_fmin2(own, other) + M_LN2, 0.0);
  const double size =
      std::sqrt(df * Rf_qbeta(both_tails, 0.5, df / 2, false, true) / Rf_qbeta(both_tails, df / 2, 0.5, true, true));
  return (own < other) == static_cast<bool>(lower_tail) ? -size : size;
}

double Rf_dpois(double x, double lambda, int give_log) {
  return density_if(is_count(x), x, give_log, log_density::dpois(x, lambda));
}
double Rf_ppois(double q, double lambda, int lower_tail, int log_p) {
  return call_special<double>(abi::Special::poisson_cdf, {lambda, q, tail_code(lower_tail, log_p)});
}
double Rf_qpois(double p, double lambda, int lower_tail, int log_p) {
  return count_quantile(p, lower_tail, log_p, lambda == 0 ? 0 : INFINITY,
                        [=](double k) { return Rf_ppois(k, lambda, lower_tail, log_p); });
}

double Rf_dbinom(double x, double size, double prob, int give_log) {
  return density_if(is_count(x) && !(x > size), x, give_log, log_density::dbinom(x, size, prob));
}
double Rf_pbinom(double q, double size, double prob, int lower_tail, int log_p) {
  const double k = whole_count(q);
  if (!(prob >= 0 && prob <= 1 && size >= 0)) return NAN;
  if (k < 0 || k >= size) return certainly(k >= 0, lower_tail, log_p);
  return Rf_pbeta(prob, k + 1, size - k, !lower_tail, log_p);
}
double Rf_qbinom(double p, double size, double prob, int lower_tail, int log_p) {
  return count_quantile(p, lower_tail, log_p, prob == 0 ? 0 : size,
                        [=](double k) { return Rf_pbinom(k, size, prob, lower_tail, log_p); });
}

double Rf_dnbinom(double x, double size, double prob, int give_log) {
  return density_if(is_count(x), x, give_log, log_density::dnbinom(x, size, prob));
}
double Rf_dnbinom_mu(double x, double size, double mu, int give_log) {
  return density_if(is_count(x), x, give_log,
                    log_density::negative_binomial(x, size, std::log(mu / size), std::log1p(mu / size)));
}
double Rf_pnbinom_mu(double q, double size, double mu, int lower_tail, int log_p) {
  const double k = whole_count(q);
  if (!(mu >= 0 && size > 0)) return NAN;
  if (k < 0 || k == INFINITY) return certainly(k >= 0, lower_tail, log_p);
  return beta_tail(size / (size + mu), mu / (size + mu), size, k + 1, lower_tail, log_p);
}
double Rf_pnbinom(double q, double size, double prob, int lower_tail, int log_p) {
  return Rf_pnbinom_mu(q, size, size * (1 - prob) / prob, lower_tail, log_p);
}
double Rf_qnbinom_mu(double p, double size, double mu, int lower_tail, int log_p) {
  return count_quantile(p, lower_tail, log_p, mu == 0 ? 0 : INFINITY,
                        [=](double k) { return Rf_pnbinom_mu(k, size, mu, lower_tail, log_p); });
}
double Rf_qnbinom(double p, double size, double prob, int lower_tail, int log_p) {
  return Rf_qnbinom_mu(p, size, size * (1 - prob) / prob, lower_tail, log_p);
}

double Rf_rnorm(double mean, double sd) { return draw::rnorm(mean, sd); }
double Rf_rt(double df) { return draw::rt(df); }
double Rf_rlogis(double location, double scale) { return draw::rlogis(location, scale); }
double Rf_rexp(double scale) { return draw::rexp(1 / scale); }
double Rf_rweibull(double shape, double scale) { return draw::rweibull(shape, scale); }
double Rf_rgamma(double shape, double scale) { return draw::rgamma(shape, scale); }
double Rf_rchisq(double df) { return draw::rgamma(df / 2, 2); }
double Rf_rbeta(double a, double b) { return draw::rbeta(a, b); }
double Rf_rf(double df1, double df2) { return draw::rf(df1, df2); }
double Rf_runif(double low, double high) { return draw::runif(low, high); }
double Rf_rpois(double lambda) { return draw::rpois(lambda); }
double Rf_rbinom(double size, double prob) { return draw::rbinom(size, prob); }
double Rf_rnbinom(double size, double prob) { return draw::rnbinom(size, prob); }
double Rf_rnbinom_mu(double size, double mu) { return draw::rnbinom2(mu, mu + mu * mu / size); }

}  // extern "C"
}  // namespace tmbpy::model
