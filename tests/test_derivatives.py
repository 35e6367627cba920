"""Values and derivatives of templates without random effects."""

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


def test_the_multivariate_normal_equals_scipys(template):
    model = template("DATA_MATRIX(S); PARAMETER_VECTOR(x); return density::MVNORM(matrix<Type>(S * S.transpose()))(x);")
    rng = np.random.default_rng(1)
    root, x = rng.normal(size=(5, 5)), rng.normal(size=5)
    objective = tmbpy.Objective(model, {"S": root}, {"x": x})
    assert objective.fn() == approx(-scipy.stats.multivariate_normal(cov=root @ root.T).logpdf(x), rel=1e-11)
    np.testing.assert_allclose(objective.he(), np.linalg.inv(root @ root.T), rtol=1e-9)


def test_an_adreport_cannot_lose_its_standard_error_to_asdouble(template):
    model = template("PARAMETER(a, 1); Type twice = 2 * asDouble(a); ADREPORT(twice); return a * a;")
    with pytest.raises(tmbpy.TemplateError, match="an ADREPORT depends on that number"):
        tmbpy.fit(model, {})
