"""Each function's value and its derivatives through the third, in the centre and in the tails."""

import itertools
import math
import re

import mpmath as mp
import numpy as np
import pytest

import special_references as exact
import tmbpy

# The arguments a to e are parameters, and k and n are data. Each line has a definition and then points.
FUNCTIONS = {
    "dnorm(a, b, c, true)": (lambda a, b, c: mp.log(mp.npdf(a, b, c)), (0.3, -1, 2), (-90, 1, 2)),
    "dnorm(a, b, c)": (mp.npdf, (0.3, -1, 2)),
    "dt(a, b, true)": (
        lambda a, b: -(b + 1) / 2 * mp.log1p(a * a / b) - mp.log(b) / 2 - exact.lbeta(mp.mpf(0.5), b / 2),
        *((1.5, 4), (1e8, 0.3), (2, 1e9)),
    ),
    "dlogis(a, b, c, true)": (
        lambda a, b, c: -mp.log(4 * c * mp.cosh((a - b) / c / 2) ** 2),
        (1, 1, 2),
        (-900, 1, 0.5),
    ),
    "dsn(a, b, true)": (lambda a, b: mp.log(2 * mp.npdf(a) * mp.ncdf(a * b)), (0.4, 2), (-9, 7)),
    "dSHASHo(a, b, c, d, e, true)": (exact.dshash, (0.3, 1, 2, 0.5, 1.3), (-1e9, 1, 2, 0.5, 0.2)),
    "dexp(a, b, true)": (lambda a, b: mp.log(b) - a * b, (0.7, 3)),
    "dweibull(a, b, c, true)": (
        lambda a, b, c: mp.log(b / c * (a / c) ** (b - 1)) - (a / c) ** b,
        *((0.7, 3, 2), (300, 2, 1.5), (1e-40, 20, 2)),
    ),
    "dgamma(a, b, c, true)": (exact.dgamma, (2, 0.4, 3), (5000, 2, 3)),
    "dlgamma(a, b, c, true)": (lambda a, b, c: exact.dgamma(mp.exp(a), b, c) + a, (1, 0.4, 3), (-900, 2, 3)),
    "dbeta(a, b, c, true)": (exact.dbeta, (0.2, 3, 27), (1e-30, 40, 0.1)),
    "df(a, b, c, true)": (
        lambda a, b, c: exact.dbeta(b * a / (b * a + c), b / 2, c / 2) + mp.log(b * c / (b * a + c) ** 2),
        *((1.3, 3, 7), (1e9, 4, 4), (0.7, 5, 1e9)),
    ),
    "dtweedie(a, b, c, d, true)": (
        exact.dtweedie,
        (1.3, 2, 2, 1.5),
        (1e-9, 2, 1, 1.2),
        (90, 3, 1, 1.03),
        (2, 3, 1, 1.9),
    ),
    "dtweedie(k, a, b, c, true)": (exact.dtweedie, (0, 2, 2, 1.5)),
    "dpois(a, b, true)": (exact.dpois, (3, 1.7), (400, 1e-3)),
    "dbinom(a, b, c, true)": (exact.dbinom, (3, 12, 0.4), (3, 12, 1e-30)),
    "dbinom_robust(k, n, a, true)": (
        lambda k, n, a: exact.log_choose(n, k) - k * mp.log1p(mp.exp(-a)) - (n - k) * mp.log1p(mp.exp(a)),
        *((3, 12, 0.4), (9, 12, 0), (1, 1, 50), (0, 1, 800), (0, 1, -50)),
    ),
    "dnbinom(a, b, c, true)": (exact.dnbinom, (5, 2.5, 0.3)),
    "dnbinom2(a, b, c, true)": (exact.dnbinom2, (5, 4, 9), (900, 4, 9)),
    "dnbinom2(a, b, b + b * b / exp(c), true)": (
        lambda a, b, c: exact.dnbinom2(a, b, b + b * b / mp.exp(c)),
        (5, 4, 3),
    ),
    "dnbinom_logit(k, a, b, true)": (lambda k, a, b: exact.dnbinom(k, a, exact.invlogit(b)), (5, 2.5, 45)),
    "dnbinom_robust(k, a, b, true)": (
        lambda k, a, b: exact.dnbinom2(k, mp.exp(a), mp.exp(a) + mp.exp(b)),
        *((3, 1, 1), (0, 1, 2), (7, 1, 40)),
    ),
    "dnbinom_robust(k, a, b - 40, true)": (
        lambda k, a, b: exact.dnbinom2(k, mp.exp(a), mp.exp(a) + mp.exp(b - 40)),
        (3, 0.7, 0),
    ),
    "dnbinom_robust(k, a, 2. * a - b, true)": (
        lambda k, a, b: exact.dnbinom(k, mp.exp(b), exact.invlogit(b - a)),
        *((3, 1, 0.5), (2, -30, 1)),
    ),
    "dzipois(k, a, b, true)": (exact.zero_inflated(exact.dpois), (0, 2, 0.3), (3, 2, 0.3), (0, 900, 0.1), (0, 2, 0)),
    "dzinbinom(k, a, b, c, true)": (exact.zero_inflated(exact.dnbinom), (0, 2, 0.4, 0.3), (3, 2, 0.4, 0.3)),
    "dzinbinom2(k, a, b, c, true)": (exact.zero_inflated(exact.dnbinom2), (0, 2, 5, 0.3), (3, 2, 5, 0.3)),
    "dmultinom(pair(k, n), pair(a, b), true)": (
        lambda k, n, a, b: exact.log_choose(k + n, k) + k * mp.log(a) + n * mp.log(b),
        (3, 5, 0.3, 0.6),
    ),
    "dcompois(k, a, b, true)": (
        lambda k, a, b: exact.dcompois(k, b * mp.log(a), b),
        *((3, 10, 0.1), (0, 1e-9, 2), (9, 7.4, 20), (500, 600, 1.1), (3, 140, 0.01)),
    ),
    "dcompois2(k, a, b, true)": (exact.dcompois2, (3, 12, 0.4), (1, 1e-7, 2), (2, 2.7, 8)),
    "dcombinom(k, n, a, b, true)": (exact.dcombinom, (3, 12, 1, 0.7), (3, 12, -3, -0.5), (3, 12, 60, 4)),
    "dcombinom2(k, n, a, b, true)": (exact.dcombinom2, (3, 12, 4, 0.7), (3, 12, 11.9, 1.4)),
    "pnorm(a, b, c)": (mp.ncdf, (0.3, 1, 2), (-60, 1, 2)),
    "log(pnorm(a))": (lambda a: mp.log(mp.ncdf(a)), (0.3,), (-2.9,), (-3.1,), (-40,), (-1e4,), (9,)),
    "log(1 - pnorm(a, b))": (lambda a, b: mp.log(mp.ncdf(b - a)), (50, 2)),
    "qnorm(a, b, c)": (
        lambda a, b, c: b + c * exact.qnorm_of_log(mp.log(a)),
        (0.3, 1, 2),
        (0.999, 1, 2),
        (1e-70, 1, 2),
    ),
    "pnorm_approx(a)": (exact.pnorm_approx, (0.3,), (-7,)),
    "qnorm_approx(a)": (exact.qnorm_approx, (0.3,), (1e-6,)),
    "pexp(a, b)": (lambda a, b: -mp.expm1(-a * b), (0.7, 3), (1e-20, 1)),
    "qexp(a, b)": (lambda a, b: -mp.log1p(-a) / b, (0.7, 3), (1e-20, 1)),
    "pweibull(a, b, c)": (lambda a, b, c: -mp.expm1(-((a / c) ** b)), (0.7, 3, 2), (1e-20, 2, 3)),
    "qweibull(a, b, c)": (lambda a, b, c: c * (-mp.log1p(-a)) ** (1 / b), (0.7, 3, 2), (1e-20, 2, 3)),
    "pgamma(a, b, c)": (
        lambda a, b, c: exact.pgamma(a / c, b),
        *((1.3, 2, 3), (7, 2, 1), (1e-20, 3.5, 1), (60, 3, 1), (0.5, 1e-3, 1), (25, 30, 1), (1100, 1000, 1)),
        (985e3, 1e6, 1),
    ),
    "qgamma(a, b)": (exact.qgamma, (0.3, 2), (0.99, 1), (1e-50, 7), (1 - 1e-7, 3), (0.2, 0.01), (0.01, 2000)),
    "pbeta(a, b, c)": (
        exact.pbeta,
        *(
            (0.3, 1, 1),
            (0.7, 0.5, 2),
            (1e-12, 2, 3),
            (0.9999, 0.3, 0.2),
            (0.2, 30, 70),
            (3e-9, 2, 1e9),
            (0.1, 800, 1200),
        ),
    ),
    "qbeta(a, b, c)": (exact.qbeta, (0.3, 1, 1), (0.7, 0.5, 2), (1e-30, 2, 3), (0.9, 2, 1e7), (0.41, 800, 1200)),
    "ppois(k, a)": (lambda k, a: mp.gammainc(k + 1, a, regularized=True), (4, 2), (4, 1e-3), (4, 300), (0, 1)),
    "pSHASHo(a, b, c, d, e)": (lambda *x: mp.ncdf(exact.shash_score(*x)), (0.3, 1, 2, 0.5, 1.3)),
    "pSHASHo(a, b, c, d, e, true)": (lambda *x: mp.log(mp.ncdf(exact.shash_score(*x))), (-90, 1, 2, 0.5, 1.3)),
    "qSHASHo(a, b, c, d, e)": (
        lambda a, *x: exact.shash_of_score(exact.qnorm_of_log(mp.log(a)), *x),
        (0.3, 1, 2, 0.5, 1.3),
    ),
    "qSHASHo(a, b, c, d, e, true)": (
        lambda a, *x: exact.shash_of_score(exact.qnorm_of_log(a), *x),
        *((-2000, 1, 2, 0.5, 1.3), (-1e-25, 1, 2, 0.5, 1.3)),
    ),
    "norm2SHASHo(a, b, c, d, e)": (exact.shash_of_score, (12, 1, 2, 0.5, 1.3)),
    "logspace_add(a, b)": (lambda a, b: mp.log(mp.exp(a) + mp.exp(b)), (1, 2), (3, 3), (900, 890), (0, -50)),
    "logspace_sub(a, b)": (lambda a, b: mp.log(mp.exp(a) - mp.exp(b)), (2, 1), (900, 890), (0, -50), (2e-9, 1e-9)),
    "invlogit(a) * logit(b) + lfactorial(c)": (
        lambda a, b, c: mp.log(b / (1 - b)) * exact.invlogit(a) + mp.loggamma(c + 1),
        (1, 0.2, 40),
    ),
    "lgamma(a)": (lambda a: mp.log(abs(mp.gamma(a))), (-2.3,)),
    "lbeta(a, b)": (exact.lbeta, (0.3, 2), (4, 4), (1e12, 2)),
    "atan2(a, b)": (mp.atan2, (1, 2), (0, 2), (2, 0), (-1, -2), (1, -2), (-3, 1), (3, -3)),
    "besselK(a, b)": (lambda a, b: mp.besselk(b, a), (1, 0.5), (1e-8, 2.7), (600, 3.1), (5, 80.2), (3, -1.3)),
    "besselI(a, b)": (lambda a, b: mp.besseli(b, a), (1, 0.5), (1e-8, 1), (600, 3), (5, 80), (3, -1.3), (2, 0)),
    "besselJ(a, b)": (lambda a, b: mp.besselj(b, a), (1, 0.5), (1e-8, 1), (60, 3), (5, 80), (3, -1.3), (2, 0)),
    "besselY(a, b)": (lambda a, b: mp.bessely(b, a), (1, 0.5), (1e-8, 1.1), (60, 3.2), (5, 80.1), (3, -1.3)),
    "matern(a, b, c)": (
        lambda a, b, c: exact.matern(a / b, c),
        (1, 2, 0.5),
        (0.1, 1, 2.7),
        (200, 1, 1.5),
        (30, 1, 200.3),
    ),
    "atomic::D_lgamma(packed(a, k))[0]": (lambda a, k: mp.psi(int(k) - 1, a), (2.5, 1), (0.3, 2)),
    "atomic::gamma_utils::gammafn(a)": (mp.gamma, (4.5,), (-0.3,), (-1.3,)),
}
CASES = [(code, point) for code, (_, *points) in FUNCTIONS.items() for point in points]

# Here the terms of a sum have exponents in the thousands, whose rounding costs the third derivatives some digits.
CANCELLING = {("dtweedie(a, b, c, d, true)", (90, 3, 1, 1.03)), ("dcompois(k, a, b, true)", (500, 600, 1.1))}


def arguments(code):
    return list(dict.fromkeys(re.findall(r"\b[a-ekn]\b", code)))


@pytest.fixture(scope="module")
def functions(template):
    """The sum of one function over the columns of `at`. With a `u`, the second derivative along `direction` is
    the Laplace approximation's Hessian instead, so that the marginal's gradient holds third derivatives."""
    cases = "\n".join(f"case {number}: return {code};" for number, code in enumerate(FUNCTIONS))
    return template(f"""
        DATA_INTEGER(which); DATA_SCALAR(k, 0); DATA_SCALAR(n, 0); PARAMETER_MATRIX(at); PARAMETER_VECTOR(u, 0);
        auto pair = [](Type x, Type y) {{ vector<Type> both(2); both << x, y; return both; }};
        auto packed = [](Type x, Type y) {{ CppAD::vector<Type> both(2); both[0] = x; both[1] = y; return both; }};
        auto f = [&](const vector<Type>& x) -> Type {{
          Type all[5] = {{}}, &a = all[0], &b = all[1], &c = all[2], &d = all[3], &e = all[4];
          for (int i = 0; i < x.size(); i++) all[i] = x(i);
          switch (which) {{ {cases} }}
          return 0;
        }};
        if (u.size() > 0) {{
          DATA_VECTOR(direction); DATA_SCALAR(weight);
          vector<Type> x = at.col(0), step = u(0) * direction;
          return u(0) * u(0) / 2 + weight * (f(x + step) + f(x - step) - 2 * f(x)) / 2;
        }}
        Type total = 0;
        for (int i = 0; i < at.cols(); i++) total += f(at.col(i));
        REPORT(total);
        return total;
    """)


@pytest.mark.parametrize(("code", "point"), CASES, ids=[f"{code} at {point}" for code, point in CASES])
def test_a_function_and_three_derivatives_equal_mpmaths(functions, code, point):
    named = dict(zip(arguments(code), point, strict=True))
    data = {"which": list(FUNCTIONS).index(code)} | {name: named[name] for name in "kn" if name in named}
    active = [i for i, name in enumerate(named) if name not in data]
    x, size = np.array([point[i] for i in active], float), len(active)

    # In units of each argument, all derivatives are comparable, and the largest sets the size of rounding errors.
    unit, found = np.where(x == 0, 1, abs(x)), exact.derivatives(FUNCTIONS[code][0], point, active)
    first, second, third = (
        np.reshape([found[tuple(sorted(key))] for key in itertools.product(active, repeat=order)], (size,) * order)
        * math.prod(np.ix_(*[unit] * order))
        for order in (1, 2, 3)
    )
    largest = max(abs(derivative).max() for derivative in (first, second, third))
    tolerance = {"rtol": 1e-9, "atol": 1e-12 * largest}

    for copies in 1, 20:
        objective = tmbpy.Objective(functions, data, {"at": np.tile(x, (copies, 1)).T})
        value = pytest.approx(copies * found[()], rel=2e-12, abs=0)
        assert objective.fn() == value
        if "log(" not in code:  # a report runs in plain doubles, where nothing joins the log to what it is taken of
            assert objective.report()["total"] == value
        np.testing.assert_allclose(objective.gr()[-size:] * unit, first, **tolerance)
        np.testing.assert_allclose(objective.he()[-size:, -size:] * np.outer(unit, unit), second, **tolerance)

    if (code, point) in CANCELLING:
        tolerance["rtol"] = 1e-7
    weight = 0.5 / (size**2 * largest)
    for direction in *np.identity(size), np.ones(size):
        along = data | {"direction": direction * unit, "weight": weight}
        marginal = tmbpy.Objective(functions, along, {"at": x[:, None], "u": [0]}, random=["u"])
        hessian = 1 + weight * (direction @ second @ direction)
        np.testing.assert_allclose(
            marginal.gr() * unit * 2 * hessian / weight, third @ direction @ direction, **tolerance
        )
