// Stands in for R's header of this name.
#pragma once

#include "tmbpy/prelude.hpp"

using namespace atomic::Rmath;

#ifndef M_2PI
#define M_2PI (2 * M_PI)
#endif
#ifndef M_SQRT_PI
#define M_SQRT_PI (2 / M_2_SQRTPI)
#endif
#ifndef M_SQRT_2dPI
#define M_SQRT_2dPI (M_2_SQRTPI * M_SQRT1_2)
#endif
#ifndef M_1_SQRT_2PI
#define M_1_SQRT_2PI (1 / ::tmbpy::normal::sqrt_two_pi)
#endif
#ifndef M_LN_SQRT_2PI
#define M_LN_SQRT_2PI ::tmbpy::normal::log_sqrt_two_pi
#endif
#ifndef M_LN_2PI
#define M_LN_2PI (2 * M_LN_SQRT_2PI)
#endif
#ifndef M_LN_SQRT_PI
#define M_LN_SQRT_PI (M_LN_SQRT_2PI - M_LN2 / 2)
#endif

// R makes the short names with macros, which would hide TMB's functions and a template's own. These are overloads.
#ifndef R_NO_REMAP_RMATH
#define TMBPY_SHORT_NAME(name, symbol)                                                 \
  template <class... Arguments>                                                        \
  auto name(Arguments... arguments) -> decltype(atomic::Rmath::symbol(arguments...)) { \
    return atomic::Rmath::symbol(arguments...);                                        \
  }
TMBPY_SHORT_NAME(fmax2, Rf_fmax2)
TMBPY_SHORT_NAME(fmin2, Rf_fmin2)
TMBPY_SHORT_NAME(log1pexp, Rf_log1pexp)
TMBPY_SHORT_NAME(log1mexp, Rf_log1mexp)
TMBPY_SHORT_NAME(gammafn, Rf_gammafn)
TMBPY_SHORT_NAME(lgammafn, Rf_lgammafn)
TMBPY_SHORT_NAME(psigamma, Rf_psigamma)
TMBPY_SHORT_NAME(digamma, Rf_digamma)
TMBPY_SHORT_NAME(trigamma, Rf_trigamma)
TMBPY_SHORT_NAME(lchoose, Rf_lchoose)
TMBPY_SHORT_NAME(choose, Rf_choose)
TMBPY_SHORT_NAME(bessel_i, Rf_bessel_i)
TMBPY_SHORT_NAME(bessel_k, Rf_bessel_k)
TMBPY_SHORT_NAME(bessel_j, Rf_bessel_j)
TMBPY_SHORT_NAME(bessel_y, Rf_bessel_y)
TMBPY_SHORT_NAME(dnorm4, Rf_dnorm4)
TMBPY_SHORT_NAME(pnorm5, Rf_pnorm5)
TMBPY_SHORT_NAME(pnorm_both, Rf_pnorm_both)
TMBPY_SHORT_NAME(qnorm5, Rf_qnorm5)
TMBPY_SHORT_NAME(plogis, Rf_plogis)
TMBPY_SHORT_NAME(qlogis, Rf_qlogis)
TMBPY_SHORT_NAME(pchisq, Rf_pchisq)
TMBPY_SHORT_NAME(qchisq, Rf_qchisq)
TMBPY_SHORT_NAME(pt, Rf_pt)
TMBPY_SHORT_NAME(qt, Rf_qt)
TMBPY_SHORT_NAME(qpois, Rf_qpois)
TMBPY_SHORT_NAME(pbinom, Rf_pbinom)
TMBPY_SHORT_NAME(qbinom, Rf_qbinom)
TMBPY_SHORT_NAME(dnbinom_mu, Rf_dnbinom_mu)
TMBPY_SHORT_NAME(pnbinom_mu, Rf_pnbinom_mu)
TMBPY_SHORT_NAME(pnbinom, Rf_pnbinom)
TMBPY_SHORT_NAME(qnbinom_mu, Rf_qnbinom_mu)
TMBPY_SHORT_NAME(qnbinom, Rf_qnbinom)
TMBPY_SHORT_NAME(rchisq, Rf_rchisq)
TMBPY_SHORT_NAME(rnbinom_mu, Rf_rnbinom_mu)
TMBPY_SHORT_NAME(pnorm, Rf_pnorm5)
TMBPY_SHORT_NAME(qnorm, Rf_qnorm5)
TMBPY_SHORT_NAME(pgamma, Rf_pgamma)
TMBPY_SHORT_NAME(qgamma, Rf_qgamma)
TMBPY_SHORT_NAME(pbeta, Rf_pbeta)
TMBPY_SHORT_NAME(qbeta, Rf_qbeta)
TMBPY_SHORT_NAME(ppois, Rf_ppois)
#undef TMBPY_SHORT_NAME
#endif
