"""Values and derivatives of templates without random effects."""

import mpmath as mp
import numpy as np
import pytest
import scipy.stats
from pytest import approx  # noqa: PT013

import tmbpy


def derivatives(objective, x):
    return objective.fn([x]), objective.gr([x])[0], objective.he([x])[0, 0]


def test_a_branch_on_a_parameter_is_followed(template):
    model = template("PARAMETER(a); Type nll; if (a < 0) nll = a * a; else nll = 3 * a * a; return nll;")
    objective = tmbpy.Objective(model, {}, {"a": 1})
    assert [derivatives(objective, a) for a in (-2, 2, -2)] == [(4, -4, 2), (12, 12, 6), (4, -4, 2)]


def test_an_index_made_from_a_parameter_is_followed(template):
    model = template("DATA_VECTOR(k); PARAMETER(a); return a * k(CppAD::Integer(a) + 2);")
    objective = tmbpy.Objective(model, {"k": [1, 2, 3, 4, 5]})
    assert [objective.gr([a])[0] for a in (-2, -1.5, -1, -0.5, 0.5, 1, 1.9, 2)] == [1, 2, 2, 3, 3, 4, 4, 5]
    with pytest.raises(tmbpy.TemplateError, match="index 5 is out of range"):
        objective.fn([3])
    assert objective.fn([2]) == 10


def test_endless_branching_ends_in_an_error_that_names_the_line(template):
    model = template("""
        DATA_VECTOR(y); PARAMETER(a); Type nll = 0;
        for (int i = 0; i < y.size(); i++) nll += exp(a * y(i));
        return nll + CppAD::Integer(a);
    """)
    objective = tmbpy.Objective(model, {"y": np.linspace(-1e-6, 1e-6, 100_000)})
    with pytest.raises(tmbpy.TemplateError, match=r"\.cpp:5: the template branches on a parameter"):
        list(map(objective.fn, range(1000)))


def test_a_value_taken_off_the_tape_is_refused_only_if_it_matters(template):
    model = template("""
        DATA_INTEGER(harmless); PARAMETER(a, 1);
        Type shift = asDouble(a);
        return harmless ? shift + log(exp(a - shift) + exp(-shift)) : shift * a;
    """)
    assert tmbpy.Objective(model, {"harmless": 1}).gr([2]) == approx(1 / (1 + np.exp(-2)))
    with pytest.raises(tmbpy.TemplateError, match=r"\.cpp:4: asDouble"):
        tmbpy.Objective(model, {"harmless": 0})
    later = tmbpy.Objective(template("PARAMETER(a); return a > 1 ? asDouble(a) * a : a;"), {})
    with pytest.raises(tmbpy.TemplateError, match="asDouble"):
        later.gr([2])


@pytest.mark.parametrize("copies", [1, 100], ids=["scalar", "vector"])
def test_the_branch_not_taken_reaches_no_derivative(template, instruction_set, copies):
    model = template("""
        DATA_INTEGER(n); PARAMETER(a, 1); PARAMETER_VECTOR(u, n, 1); Type nll = 0;
        for (int i = 0; i < n; i++) { Type x = a * u(i); nll += CppAD::CondExpGt(x, Type(0), sqrt(x), x * x); }
        return nll / n;
    """)
    assert derivatives(tmbpy.Objective(model, {"n": copies}, map={"u": -1}), -2) == approx((4, -4, 2), rel=1e-13)
    # In u this is a Gaussian of precision 2 a^2 / n, and its marginal's gradient takes the third derivative.
    laplace = tmbpy.Objective(model, {"n": copies}, random=["u"])
    assert laplace.fn([-2]) == approx(copies / 2 * np.log(4 / copies / np.pi))
    assert laplace.gr([-2]) == approx(copies / -2)


def test_a_conditional_takes_the_same_branch_at_nan_as_in_plain_cpp(template):
    model = template("PARAMETER(a, 1); return CppAD::CondExpGt(log(a), Type(0), 5 * a, 7 * a);")
    assert tmbpy.Objective(model, {}).fn([-1]) == -7


@pytest.mark.parametrize("copies", [1, 50])
def test_a_power_of_zero_has_derivatives(template, instruction_set, copies):
    model = template("""
        DATA_VECTOR(x); PARAMETER(b, 1); PARAMETER_VECTOR(scale, x.size(), 1); Type nll = 0;
        for (int i = 0; i < x.size(); i++) nll += pow(x(i) * scale(i), b);
        return nll;
    """)
    data, expected = {"x": [0, 2] * copies}, (2.828427124746190, 1.960516286937094, 1.358926336732300)
    assert derivatives(tmbpy.Objective(model, data, map={"scale": -1}), 1.5) == approx(
        np.multiply(expected, copies), rel=1e-10
    )
    # The same with zeros that are variables, which no simplification can remove.
    objective = tmbpy.Objective(model, {"x": [1, 1] * copies})
    point = [1.5, *data["x"]]
    found = objective.fn(point), objective.gr(point)[0], objective.he(point)[0, 0]
    assert found == approx(np.multiply(expected, copies), rel=1e-10)


def test_an_underflow_inside_a_square_root_has_derivatives(template):
    assert derivatives(tmbpy.Objective(template("PARAMETER(a); return a + sqrt(exp(-a));"), {}), 800) == (800, 1, 0)


def log_negative_binomial(x, size, prob):
    return mp.log(mp.binomial(x + size - 1, x) * prob**size * (1 - prob) ** x)


# Each as a function of three arguments, with a point at which to test it.
FUNCTIONS = {
    "dnorm(x, a, b, true)": (lambda x, a, b: mp.log(mp.npdf(x, a, b)), (0.3, -1, 2)),
    "dnorm(x, a, b)": (mp.npdf, (0.3, -1, 2)),
    "pnorm(x, a, b)": (mp.ncdf, (-9, 1, 2)),
    "dt(x, a, true)": (
        lambda x, a, b: mp.log((1 + x * x / a) ** (-(a + 1) / 2) / mp.sqrt(a) / mp.beta(0.5, a / 2)),
        (1.5, 4, 0),
    ),
    "dexp(x, a, true)": (lambda x, a, b: mp.log(a * mp.exp(-a * x)), (0.7, 3, 0)),
    "dgamma(x, a, b, true)": (lambda x, a, b: mp.log(x ** (a - 1) * mp.exp(-x / b) / mp.gamma(a) / b**a), (2, 0.4, 3)),
    "dbeta(x, a, b, true)": (lambda x, a, b: mp.log(x ** (a - 1) * (1 - x) ** (b - 1) / mp.beta(a, b)), (0.2, 3, 27)),
    "dpois(x, a, true)": (lambda x, a, b: mp.log(a**x * mp.exp(-a) / mp.factorial(x)), (3, 1.7, 0)),
    "dbinom(x, a, b, true)": (lambda x, a, b: mp.log(mp.binomial(a, x) * b**x * (1 - b) ** (a - x)), (3, 12, 0.4)),
    "dnbinom(x, a, b, true)": (log_negative_binomial, (5, 2.5, 0.3)),
    "dnbinom2(x, a, b, true)": (lambda x, a, b: log_negative_binomial(x, a * a / (b - a), a / b), (5, 4, 9)),
    "invlogit(x) * logit(a) + lfactorial(b)": (
        lambda x, a, b: mp.log(a / (1 - a)) / (1 + mp.exp(-x)) + mp.loggamma(b + 1),
        (1, 0.2, 40),
    ),
    "dnbinom2(x, a, a + a * a / exp(b), true)": (
        lambda x, a, b: log_negative_binomial(x, mp.exp(b), 1 / (1 + a / mp.exp(b))),
        (5, 4, 3),
    ),
    "lgamma(x)": (lambda x, a, b: mp.log(abs(mp.gamma(x))), (-2.3, 0, 0)),
}


@pytest.fixture(scope="module")
def functions(template):
    cases = "\n".join(f"if (which == {number}) nll += {code};" for number, code in enumerate(FUNCTIONS))
    return template(f"""
        DATA_INTEGER(which); PARAMETER_MATRIX(at); Type nll = 0;
        for (int i = 0; i < at.cols(); i++) {{ Type x = at(0, i), a = at(1, i), b = at(2, i); {cases} }}
        REPORT(nll);
        return nll;
    """)


@pytest.mark.parametrize("copies", [1, 20], ids=["scalar", "vector"])
@pytest.mark.parametrize("code", FUNCTIONS)
def test_functions_and_their_derivatives_equal_mpmaths(functions, code, copies):
    function, point = FUNCTIONS[code]
    objective = tmbpy.Objective(
        functions, {"which": list(FUNCTIONS).index(code)}, {"at": np.tile(point, (copies, 1)).T}
    )
    unit = np.identity(3, int)
    with mp.workdps(40):
        value, *gradient = (float(mp.diff(function, point, order.tolist())) for order in (0 * unit[0], *unit))
        hessian = [[float(mp.diff(function, point, (first + second).tolist())) for first in unit] for second in unit]
    assert (objective.fn(), objective.report()["nll"]) == approx((copies * value,) * 2, rel=1e-12)
    np.testing.assert_allclose(objective.gr()[-3:], gradient, rtol=1e-11, atol=1e-25)
    np.testing.assert_allclose(objective.he()[-3:, -3:], hessian, rtol=1e-10, atol=1e-25)


def test_densities_are_finite_at_the_edges_of_their_parameters(template):
    model = template("PARAMETER(a); return dpois(Type(0), a, true) + dbinom(Type(0), Type(5), a, true);")
    assert derivatives(tmbpy.Objective(model, {}), 0) == (0, -6, -5)


def test_densities_reach_their_limits_without_cancelling(template):
    model = template("""
        DATA_INTEGER(which); PARAMETER(a);
        Type each[] = {dnbinom2(3, 2, 2 + 4 / exp(a), true), dt(1, exp(a), true), dbinom(0, 1, invlogit(a), true)};
        return each[which];
    """)
    limits = [(scipy.stats.poisson(2).logpmf(3), 0), (scipy.stats.norm.logpdf(1), 0), (-40, -1)]
    for which, limit in enumerate(limits):
        assert derivatives(tmbpy.Objective(model, {"which": which}), 40)[:2] == approx(limit, rel=1e-13, abs=1e-13)


def test_the_multivariate_normal_equals_scipys(template):
    model = template("DATA_MATRIX(S); PARAMETER_VECTOR(x); return density::MVNORM(matrix<Type>(S * S.transpose()))(x);")
    rng = np.random.default_rng(1)
    root, x = rng.normal(size=(5, 5)), rng.normal(size=5)
    objective = tmbpy.Objective(model, {"S": root}, {"x": x})
    assert objective.fn() == approx(-scipy.stats.multivariate_normal(cov=root @ root.T).logpdf(x), rel=1e-11)
    np.testing.assert_allclose(objective.he(), np.linalg.inv(root @ root.T), rtol=1e-9)
