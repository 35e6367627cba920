"""The edges of the functions' domains, their forms on vectors, and R's maths library."""

import itertools
import math

import numpy as np
import pytest
from scipy import special, stats

import tmbpy

# A function of the parameter a, a point, and the value and as many derivatives as are defined there.
EDGES = [
    ("dnbinom_robust(3, log(2), a, true)", -40, [-1.712317927548219]),
    ("dpois(0, a, true)", 0, [0, -1, 0]),
    ("dbinom(0, 5, a, true)", 0, [0, -5, -5]),
    ("dbinom(5, 5, a, true)", 1, [0, 5, -5]),
    ("pexp(a, 1)", 1e-20, [1e-20, 1, -1]),
    ("log(pnorm(a))", -40, [-804.6084420137538, 40.02496884720726]),
    ("tmbpy::model::log_pnorm(a)", -40, [-804.6084420137538, 40.02496884720726]),
    ("qgamma(pnorm(a), 1)", 12, [-stats.norm.logsf(12), stats.norm.pdf(12) / stats.norm.sf(12)]),
    ("qnorm(pnorm(a))", 50, [50, 1, 0]),
    ("dnbinom2(3, 2, 2 + 4 / exp(a), true)", 40, [stats.poisson(2).logpmf(3), 0]),
    ("dt(1, exp(a), true)", 40, [stats.norm.logpdf(1), 0]),
    ("dbinom(0, 1, invlogit(a), true)", 40, [-40, -1]),
    ("dbinom_robust(0.3, 1, a, true)", 0, [-math.log(2), -0.2, -0.25]),
    ("logspace_add(a, -INFINITY)", 2, [2, 1, 0]),
    ("logspace_add(logspace_add(a - INFINITY, 2 * a - INFINITY), a)", 2, [2, 1, 0]),
    ("logspace_sub(a, a - INFINITY)", 2, [2, 1, 0]),
    ("logspace_sub(a, 2)", 2, [-np.inf]),
    ("logspace_sub(a, a * 2)", -np.inf, [-np.inf]),
    ("logspace_add(a, a * 2)", -np.inf, [-np.inf]),
    ("log(squeeze(a)) + log(1 - squeeze(a + 1))", 0, [2 * math.log(2**-53)]),
    ("dzipois(0, a, 0, true)", 900, [-900, -1, 0]),
    ("dweibull(0, 1, a, true)", 2, [-math.log(2), -0.5, 0.25]),
    ("dweibull(-1, 2, a) + dexp(-1, a) + pweibull(-1, 2, a) + pexp(-1, a) + pgamma(-1, a)", 2, [0, 0, 0]),
    ("pgamma(0, a, a) + qgamma(0, a) + pbeta(0, a, a) + qbeta(0, a, a) + ppois(-1, a)", 2, [0, 0, 0]),
    ("pgamma(INFINITY, a) * pbeta(1, a, a) * qbeta(1, a, a) * matern(0, a, a)", 2, [1, 0, 0]),
    ("ppois(0, a)", 0, [1, -1, 1]),
    ("besselI(a, 0)", 0, [1, 0, 0.5]),
    ("dcompois(0, a, 2, true) + dcompois2(0, a, 2, true)", 0, [0]),
    ("compois_calc_logZ(a, 1)", 20, [math.exp(20)] * 3),
    ("compois_calc_loglambda(a, 1)", 20, [20, 1]),
    ("qgamma(0.5, a)", 1e15, [1e15 - 1 / 3]),
    ("qgamma(a, 2)", 1, [np.inf]),
    ("qnorm(a)", 0, [-np.inf]),
    *(
        (code, -1, [np.nan])
        for code in (
            *("qnorm(a)", "qexp(a, 1)", "qweibull(a, 1, 1)", "qgamma(a, 1)", "qbeta(0.5, a, 1)", "pgamma(1, a)"),
            *(
                "pgamma(1, 1, a)",
                "pbeta(0.5, 1, a)",
                "ppois(1, a)",
                "besselK(a, 1)",
                "besselI(a, 1)",
                "matern(1, 1, a)",
            ),
            *("dtweedie(a, 1, 1, 1.5)", "dtweedie(1, 1, 1, 1.5 - a)", "dcompois(1, 1, a)", "dcombinom2(1, 3, a, 1)"),
            "logspace_sub(a, 0)",
        )
    ),
]

DOUBLES = {
    "Rf_logspace_sub(1e-20, 0)": math.log(1e-20),
    "Rf_lgammafn(-2.5) + gammafn(-2.5)": special.gammaln(-2.5) + special.gamma(-2.5),
    "digamma(0.3) + Rf_trigamma(0.3) + Rf_psigamma(0.3, 2)": special.polygamma([0, 1, 2], 0.3).sum(),
    "Rf_choose(30, 12) + Rf_choose(-4, 3) + Rf_choose(3, 5)": math.comb(30, 12) - 20,
    "Rf_choose(0.5, 4)": special.binom(0.5, 4),
    "Rf_lchoose(1e12, 2)": math.log(math.comb(10**12, 2)),
    "Rf_bessel_i(900, 2, 2)": special.ive(2, 900),
    "Rf_bessel_k(900, 2, 2)": special.kve(2, 900),
    "lower_tail(-40)": -804.6084420137538,
    "pnorm(50., 1., 2., 0, 1)": stats.norm(1, 2).logsf(50),
    "Rf_dpois(2.5, 1, false) + Rf_dgamma(-1, 2, 1, false) + Rf_dbinom(4, 3, 0.5, false)": 0,
    "Rf_dnbinom_mu(3, 2, 4, true)": stats.nbinom(2, 1 / 3).logpmf(3),
    "Rf_pgamma(2000, 1, 2, false, true)": -1000,
    "Rf_qgamma(-1000, 1, 2, false, true)": 2000,
    "M_LN_SQRT_2PI + M_1_SQRT_2PI": stats.norm.pdf(0) - stats.norm.logpdf(0),
    "atomic::compois_utils::calc_logZ<tmbpy::Jet<1, 2>>({1.0, 0}, 1.0).coefficients[2]": math.e / 2,
    "tweedie_series()": math.log(2 * special.iv(1, 4)),
}
for name, parameters, distribution, x in [
    ("norm5", "1, 2", stats.norm(1, 2), 3),
    ("logis", "1, 2", stats.logistic(1, 2), -30),
    ("gamma", "2.5, 3", stats.gamma(2.5, scale=3), 20),
    ("chisq", "3", stats.chi2(3), 0.1),
    ("beta", "2, 0.7", stats.beta(2, 0.7), 0.9),
    ("t", "3.5", stats.t(3.5), -12),
    ("pois", "7.5", stats.poisson(7.5), 12),
    ("binom", "20, 0.3", stats.binom(20, 0.3), 4),
    ("nbinom", "2.5, 0.3", stats.nbinom(2.5, 0.3), 9),
]:
    for flags, p in ("true, false", distribution.cdf(x)), ("false, true", math.log1p(-distribution.cdf(x))):
        DOUBLES[f"Rf_p{name}({x}, {parameters}, {flags})"] = p
        DOUBLES[f"Rf_q{name}({float(p)!r}, {parameters}, {flags})"] = x

ON_VECTORS = {
    **{
        name: getattr(np, name)
        for name in [
            "abs",
            "fabs",
            "sqrt",
            "exp",
            "expm1",
            "log",
            "log1p",
            "log10",
            "sin",
            "cos",
            "tan",
            "sinh",
            "cosh",
            "tanh",
        ]
    },
    **{name: getattr(np, f"arc{name[1:]}") for name in ["asin", "acos", "atan", "asinh", "atanh"]},
    **{"erf": special.erf, "erfc": special.erfc, "lgamma": special.gammaln, "qnorm": special.ndtri},
}

SWEEPS = [
    *("qnorm(x)", "qgamma(x, s)", "qbeta(x, s, t)", "pgamma(x, s)", "pbeta(x, s, t)", "ppois(x, s)", "matern(x, t, s)"),
    *("besselI(x, s)", "besselJ(x, s)", "besselK(x, s)", "besselY(x, s)", "dtweedie(x, 1, s, t, true)"),
    *("compois_calc_logZ(x, s)", "compois_calc_loglambda(x, s)", "dcombinom2(0, t, x, s, true)"),
]

# As packages write them: link symbols declared by hand, and names that TMB leaves free.
PREAMBLE = """
#include <TMB.hpp>
extern "C" void Rf_pnorm_both(double, double*, double*, int, int);
double lower_tail(double x) { double lower, upper; Rf_pnorm_both(x, &lower, &upper, 2, 1); return lower; }
int softplus, log_pnorm, formula, normal, dlnorm, dcauchy;
template <class Type> vector<Type> cosh(vector<Type> x) { return (exp(x) + 1 / exp(x)) / 2; }
template <class Type> vector<Type> same(vector<Type> x) { return x; }
double tweedie_series() {
  CppAD::vector<double> x(4);
  x[0] = 1, x[1] = 1, x[2] = 1.5, x[3] = 0;
  return atomic::tweedie_logW(x)[0];
}
#include <Rmath.h>
"""


@pytest.fixture(scope="module")
def edges(source):
    cases = "\n".join(f"if (which == {number}) return {code};" for number, (code, *_) in enumerate(EDGES))
    forms = "\n".join(f"vector<Type> of_{name} = same({name}(x)); REPORT(of_{name});" for name in ON_VECTORS)
    sweeps = "\n".join(f"vector<Type> y{i} = {code}; REPORT(y{i});" for i, code in enumerate(SWEEPS))
    body = f"""
        DATA_INTEGER(which, -1); PARAMETER(a);
        {cases}
        if (which == -2) {{
          DATA_VECTOR(x); DATA_VECTOR(s); DATA_VECTOR(t);
          {sweeps}
          return 0;
        }}
        vector<double> doubles({len(DOUBLES)});
        doubles << {", ".join(DOUBLES)};
        vector<Type> x(2);
        x << 0.2 + a, 0.7;
        {forms}
        vector<Type> mixed = same(pgamma(x, 2, x)) + dtweedie(1, x, x, 1.5, true) + atan2(x, 2);
        REPORT(doubles); REPORT(mixed);
        return 0;
    """
    return tmbpy.compile(source(body, before=PREAMBLE))


@pytest.mark.parametrize("which", range(len(EDGES)), ids=[code for code, *_ in EDGES])
def test_functions_are_right_at_their_edges(edges, which):
    _, at, expected = EDGES[which]
    objective = tmbpy.Objective(edges, {"which": which})
    found = objective.fn([at]), objective.gr([at])[0], objective.he([at])[0, 0]
    for actual, wanted in zip(found, expected, strict=False):
        assert actual == pytest.approx(wanted, rel=1e-13, abs=0 if wanted else 1e-13, nan_ok=True)


@pytest.fixture(scope="module")
def report(edges):
    return tmbpy.Objective(edges, {}).report()


@pytest.mark.parametrize(("number", "code"), list(enumerate(DOUBLES)))
def test_rs_maths_library_equals_scipys(report, number, code):
    assert report["doubles"][number] == pytest.approx(DOUBLES[code], rel=1e-11, abs=0)


def test_functions_of_vectors_act_on_each_element(report):
    x = np.array([0.2, 0.7])
    for name, function in ON_VECTORS.items():
        assert report[f"of_{name}"] == pytest.approx(function(x), rel=1e-14), name
    # With a power of 1.5, Tweedie's series is a Bessel function.
    tweedie = np.log(2 / x * special.iv(1, 4 / x)) - 2 * (1 + x) / (x * np.sqrt(x))
    assert report["mixed"] == pytest.approx(special.gammainc(2, 1) + tweedie + np.arctan2(x, 2), rel=1e-13)


def sweep(edges, *columns):
    columns = np.broadcast_arrays(*columns)
    report = tmbpy.Objective(edges, {"which": -2} | dict(zip("xst", columns, strict=True))).report()
    return {code: report[f"y{i}"] for i, code in enumerate(SWEEPS)}


def test_quantiles_and_bessel_functions_equal_scipys_at_random_points(edges):
    rng = np.random.default_rng(1)
    tail, (s, t) = 10 ** rng.uniform(-12, 0, 400), 10 ** rng.uniform(-1, 4, (2, 400))
    p = np.where(rng.uniform(size=400) < 0.5, tail, 1 - tail)
    found = sweep(edges, p, s, t)
    np.testing.assert_allclose(found["qnorm(x)"], special.ndtri(p), rtol=1e-14)
    np.testing.assert_allclose(found["qgamma(x, s)"], special.gammaincinv(s, p), rtol=1e-11)
    np.testing.assert_allclose(found["qbeta(x, s, t)"], special.betaincinv(s, t, p), rtol=1e-10)

    x, order = 10 ** rng.uniform(-3, 2.5, 200), rng.uniform(-30, 30, 200)
    found = sweep(edges, x, order, 1)
    for kind in "IJKY":
        expected = getattr(special, f"{kind.lower()}v")(order, x)
        np.testing.assert_allclose(found[f"bessel{kind}(x, s)"], expected, rtol=1e-10)


def test_shortened_sums_equal_the_sums_of_all_terms(edges):
    rng, j = np.random.default_rng(1), np.arange(100_000)
    nu, mode = 10 ** rng.uniform(-3, 1, 60), 10 ** rng.uniform(-3, 4, 60)
    theta = nu * np.log(mode)
    terms = np.outer(theta, j) - np.outer(nu, special.gammaln(j + 1))
    found = sweep(edges, theta, nu, 1)["compois_calc_logZ(x, s)"]
    np.testing.assert_allclose(found, special.logsumexp(terms, axis=1), rtol=1e-12, atol=1e-15)
    found = sweep(edges, np.log(special.softmax(terms, axis=1) @ j), nu, 1)["compois_calc_loglambda(x, s)"]
    np.testing.assert_allclose(found, theta, rtol=1e-10, atol=1e-12)

    y, phi, p = 10 ** rng.uniform(-4, 2, (60, 1)), 10 ** rng.uniform(-2, 1, (60, 1)), rng.uniform(1.01, 1.99, (60, 1))
    j = j[1:30_000]
    terms = stats.poisson.logpmf(j, 1 / (phi * (2 - p))) + stats.gamma.logpdf(
        y, j * (2 - p) / (p - 1), 0, phi * (p - 1)
    )
    found = sweep(edges, y.ravel(), phi.ravel(), p.ravel())["dtweedie(x, 1, s, t, true)"]
    np.testing.assert_allclose(found, special.logsumexp(terms, axis=1), rtol=1e-10, atol=1e-10)


def test_extreme_arguments_give_probabilities_or_nan(edges):
    extremes = [0, 1e-300, 1e-17, 0.3, 1.5, 700, 1e17, 1e300, np.inf, -1, np.nan]
    x, s, t = np.transpose(list(itertools.product(extremes, repeat=3)))
    found = sweep(edges, x, s, t)
    for code in "pgamma(x, s)", "pbeta(x, s, t)", "qbeta(x, s, t)", "ppois(x, s)", "matern(x, t, s)":
        assert not np.any((found[code] < 0) | (found[code] > 1 + 1e-9)), code
    for code, values in found.items():
        assert np.isnan(values[np.isnan(x)]).all(), code
