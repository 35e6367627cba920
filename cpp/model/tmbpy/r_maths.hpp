// The commonly used part of R's maths library, on doubles. Templates may also declare these link symbols themselves.
#pragma once

namespace atomic::Rmath {
extern "C" {

double Rf_fmax2(double x, double y);
double Rf_fmin2(double x, double y);
double Rf_log1pexp(double x);
double Rf_log1mexp(double x);
double Rf_logspace_add(double logx, double logy);
double Rf_logspace_sub(double logx, double logy);

double Rf_gammafn(double x);
double Rf_lgammafn(double x);
double Rf_psigamma(double x, double order);
double Rf_digamma(double x);
double Rf_trigamma(double x);
double Rf_lbeta(double a, double b);
double Rf_beta(double a, double b);
double Rf_lchoose(double n, double k);
double Rf_choose(double n, double k);

double Rf_bessel_i(double x, double nu, double expo);
double Rf_bessel_k(double x, double nu, double expo);
double Rf_bessel_j(double x, double nu);
double Rf_bessel_y(double x, double nu);

double Rf_dnorm4(double x, double mean, double sd, int give_log);
double Rf_pnorm5(double q, double mean, double sd, int lower_tail, int log_p);
void Rf_pnorm_both(double q, double* lower, double* upper, int tails, int log_p);
double Rf_qnorm5(double p, double mean, double sd, int lower_tail, int log_p);

double Rf_plogis(double q, double location, double scale, int lower_tail, int log_p);
double Rf_qlogis(double p, double location, double scale, int lower_tail, int log_p);

double Rf_dgamma(double x, double shape, double scale, int give_log);
double Rf_pgamma(double q, double shape, double scale, int lower_tail, int log_p);
double Rf_qgamma(double p, double shape, double scale, int lower_tail, int log_p);
double Rf_pchisq(double q, double df, int lower_tail, int log_p);
double Rf_qchisq(double p, double df, int lower_tail, int log_p);

double Rf_dbeta(double x, double a, double b, int give_log);
double Rf_pbeta(double q, double a, double b, int lower_tail, int log_p);
double Rf_qbeta(double p, double a, double b, int lower_tail, int log_p);

double Rf_dt(double x, double df, int give_log);
double Rf_pt(double q, double df, int lower_tail, int log_p);
double Rf_qt(double p, double df, int lower_tail, int log_p);

double Rf_dpois(double x, double lambda, int give_log);
double Rf_ppois(double q, double lambda, int lower_tail, int log_p);
double Rf_qpois(double p, double lambda, int lower_tail, int log_p);

double Rf_dbinom(double x, double size, double prob, int give_log);
double Rf_pbinom(double q, double size, double prob, int lower_tail, int log_p);
double Rf_qbinom(double p, double size, double prob, int lower_tail, int log_p);

double Rf_dnbinom(double x, double size, double prob, int give_log);
double Rf_dnbinom_mu(double x, double size, double mu, int give_log);
double Rf_pnbinom_mu(double q, double size, double mu, int lower_tail, int log_p);
double Rf_pnbinom(double q, double size, double prob, int lower_tail, int log_p);
double Rf_qnbinom_mu(double p, double size, double mu, int lower_tail, int log_p);
double Rf_qnbinom(double p, double size, double prob, int lower_tail, int log_p);

double Rf_rnorm(double mean, double sd);
double Rf_rt(double df);
double Rf_rlogis(double location, double scale);
double Rf_rexp(double scale);
double Rf_rweibull(double shape, double scale);
double Rf_rgamma(double shape, double scale);
double Rf_rchisq(double df);
double Rf_rbeta(double a, double b);
double Rf_rf(double df1, double df2);
double Rf_runif(double low, double high);
double Rf_rpois(double lambda);
double Rf_rbinom(double size, double prob);
double Rf_rnbinom(double size, double prob);
double Rf_rnbinom_mu(double size, double mu);
}
}  // namespace atomic::Rmath

// TMB declares these globally.
using atomic::Rmath::Rf_rnorm, atomic::Rmath::Rf_rt, atomic::Rmath::Rf_rlogis, atomic::Rmath::Rf_rexp,
    atomic::Rmath::Rf_rweibull, atomic::Rmath::Rf_rgamma, atomic::Rmath::Rf_rbeta, atomic::Rmath::Rf_rf,
    atomic::Rmath::Rf_runif, atomic::Rmath::Rf_rpois, atomic::Rmath::Rf_rbinom, atomic::Rmath::Rf_rnbinom;
