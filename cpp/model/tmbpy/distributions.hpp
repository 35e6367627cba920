// Densities, distribution functions and quantiles under the names that templates call.
#pragma once

#include "tmbpy/global_names.hpp"
#include "tmbpy/log_densities.hpp"
#include "tmbpy/probabilities.hpp"

namespace tmbpy::model {

template <class Type>
Type exp_unless(bool give_log, const Type& log_density) {
  return give_log ? log_density : exp(log_density);
}

}  // namespace tmbpy::model

#define TMBPY_DENSITY(count, name)                \
  TMBPY_GLOBAL(count, name, (, int give_log = 0), \
               tmbpy::model::exp_unless(give_log, tmbpy::model::log_density::name(values...)))
TMBPY_DENSITY(3, dnorm)
TMBPY_DENSITY(2, dt)
TMBPY_DENSITY(3, dlogis)
TMBPY_DENSITY(2, dsn)
TMBPY_DENSITY(5, dSHASHo)
TMBPY_DENSITY(2, dexp)
TMBPY_DENSITY(3, dweibull)
TMBPY_DENSITY(3, dgamma)
TMBPY_DENSITY(3, dlgamma)
TMBPY_DENSITY(3, dbeta)
TMBPY_DENSITY(3, df)
TMBPY_DENSITY(4, dtweedie)
TMBPY_DENSITY(2, dpois)
TMBPY_DENSITY(3, dbinom)
TMBPY_DENSITY(3, dbinom_robust)
TMBPY_DENSITY(3, dnbinom)
TMBPY_DENSITY(3, dnbinom2)
TMBPY_DENSITY(3, dnbinom_logit)
TMBPY_DENSITY(3, dnbinom_robust)
TMBPY_DENSITY(3, dzipois)
TMBPY_DENSITY(4, dzinbinom)
TMBPY_DENSITY(4, dzinbinom2)
TMBPY_DENSITY(3, dcompois)
TMBPY_DENSITY(3, dcompois2)
TMBPY_DENSITY(4, dcombinom)
TMBPY_DENSITY(4, dcombinom2)
#undef TMBPY_DENSITY

template <class X, class P>
tmbpy::model::Common<X, P> dmultinom(const X& x, const P& p, int give_log = 0) {
  using Type = tmbpy::model::Common<X, P>;
  const auto term = [](const Type& count, const Type& share) {
    return tmbpy::model::log_density::times(count, log(share)) - lgamma(count + 1.0);
  };
  const Type terms = tmbpy::model::elementwise("dmultinom", term, x, p).sum();
  return tmbpy::model::exp_unless(give_log, terms + lgamma(Type(x.sum()) + 1.0));
}

TMBPY_FORMULA(3, pnorm)
TMBPY_FORMULA(3, qnorm)
TMBPY_FORMULA(1, pnorm_approx)
TMBPY_FORMULA(1, qnorm_approx)
TMBPY_FORMULA(2, pexp)
TMBPY_FORMULA(2, qexp)
TMBPY_FORMULA(3, pweibull)
TMBPY_FORMULA(3, qweibull)
TMBPY_FORMULA(3, pgamma)
TMBPY_FORMULA(3, qgamma)
TMBPY_FORMULA(3, pbeta)
TMBPY_FORMULA(3, qbeta)
TMBPY_FORMULA(2, ppois)
TMBPY_GLOBAL(5, pSHASHo, (, int give_log = 0), tmbpy::model::formula::pSHASHo(values..., give_log))
TMBPY_GLOBAL(5, qSHASHo, (, int log_p = 0), tmbpy::model::formula::qSHASHo(values..., log_p))
TMBPY_GLOBAL(5, norm2SHASHo, (, int = 0), tmbpy::model::formula::norm2SHASHo(values...))

// The forms that leave out a mean of 0 or a scale of 1.
#define TMBPY_UNIT_SCALE(name) \
  TMBPY_GLOBAL(2, name, (), tmbpy::model::formula::name(values..., tmbpy::model::Common<T1, T2>(1)))
TMBPY_UNIT_SCALE(pnorm)
TMBPY_UNIT_SCALE(qnorm)
TMBPY_UNIT_SCALE(pgamma)
TMBPY_UNIT_SCALE(qgamma)
#undef TMBPY_UNIT_SCALE
TMBPY_GLOBAL(1, pnorm, (), tmbpy::model::apply_unary(tmbpy::Op::normal_cdf, values...))
TMBPY_GLOBAL(1, qnorm, (), tmbpy::model::apply_unary(tmbpy::Op::normal_quantile, values...))
