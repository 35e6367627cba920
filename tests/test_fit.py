import numpy as np
import pytest
import scipy.special
from pytest import approx  # noqa: PT013

import tmbpy


def least_squares(X, y):
    """Maximum likelihood estimates and standard errors, by QR."""
    q, r = np.linalg.qr(X)
    beta = np.linalg.solve(r, q.T @ y)
    return beta, np.std(y - X @ beta) * np.linalg.norm(np.linalg.inv(r), axis=1)


@pytest.fixture
def line():
    rng = np.random.default_rng(1)
    X = np.column_stack([np.ones(60), rng.normal(size=(60, 2))])
    return {"X": X, "y": rng.normal(X @ [1, 2, -1])}


def test_a_step_out_of_the_domain_is_shortened(template):
    model = template("PARAMETER_VECTOR(x); return (100 * x - log(x)).sum();")
    fit = tmbpy.fit(model, {}, {"x": [0.5, 0.3]})
    assert fit.converged
    assert fit.estimates["x"] == approx([0.01, 0.01], rel=1e-6)
    assert fit.nll == approx(11.21034037197618, rel=1e-10)


def test_a_covariates_units_do_not_matter(template):
    model = template(
        "DATA_VECTOR(y); DATA_VECTOR(x); PARAMETER(a); PARAMETER(b); return -sum(dpois(y, exp(a + b * x), true));"
    )
    for unit in (1e4, 1e-9, 1e12):
        fit = tmbpy.fit(model, {"y": [2, 3, 6, 7, 12], "x": unit * np.arange(1, 6)})
        assert fit.par * [1, unit] == approx([0.3187690662, 0.4313152659], rel=1e-5)
        assert [fit.std_errors["a"], fit.std_errors["b"] * unit] == approx([0.5791998069, 0.1446504725], rel=1e-5)
        assert fit.nll == approx(8.843521419, rel=1e-9)


@pytest.mark.parametrize("seed", range(8))
def test_regressions_of_any_scale_equal_least_squares(regression, seed):
    rng = np.random.default_rng(seed)
    X = np.column_stack([np.ones(50), rng.normal(size=(50, 3)) + rng.normal(0, 5, 3)])
    y = rng.normal(X @ rng.normal(size=4)) * 10 ** rng.uniform(-4, 4)
    X *= 10 ** rng.uniform(-4, 4, 4)
    fit, (beta, errors) = tmbpy.fit(regression, {"X": X, "y": y}), least_squares(X, y)
    np.testing.assert_allclose((fit.estimates["beta"] - beta) / errors, 0, atol=1e-5)
    np.testing.assert_allclose(fit.std_errors["beta"], errors, rtol=1e-4)


def test_a_quadratic_in_the_calendar_year_is_not_taken_for_singular(regression):
    X = np.vander(np.arange(1990.0, 2021), 3)
    y = np.random.default_rng(1).normal(0.01 * (X[:, 1] - 2000) ** 2)
    fit, (beta, errors) = tmbpy.fit(regression, {"X": X, "y": y}), least_squares(X, y)
    np.testing.assert_allclose([fit.estimates["beta"], fit.std_errors["beta"]], [beta, errors], rtol=1e-4)


@pytest.mark.parametrize("mean", ["a + b", "a * b"])
def test_parameters_that_cannot_be_told_apart_are_named(template, mean):
    model = template(f"""
        DATA_VECTOR(y); PARAMETER(a, 1); PARAMETER(log_sd); PARAMETER(b, 0.5);
        Type mean = {mean}; ADREPORT(mean);
        return -sum(dnorm(y, mean, exp(log_sd), true));
    """)
    y = np.array([1.0, 2, 4, 5])
    with pytest.warns(tmbpy.ConvergenceWarning, match="singular: a and b cannot be told apart"):
        fit = tmbpy.fit(model, {"y": y})
    assert not fit.converged
    assert np.isnan([fit.std_errors["a"], fit.std_errors["b"]]).all()
    assert (fit.std_errors["mean"], fit.std_errors["log_sd"]) == approx((y.std() / 2, 8**-0.5), rel=1e-4)
    assert str(fit).startswith("Maximum likelihood fit: NOT CONVERGED, the Hessian is singular: a and b")


def test_a_variance_at_zero_is_named_and_the_rest_keep_their_errors(template):
    model = template("""
        DATA_VECTOR(y); PARAMETER(mu); PARAMETER(log_sd); PARAMETER_VECTOR(u, y.size()); RANDOM_EFFECT(u);
        return -sum(dnorm(u, mu, exp(log_sd), true)) - sum(dnorm(y, u, Type(1), true));
    """)
    with pytest.warns(tmbpy.ConvergenceWarning, match="singular along log_sd,"):
        fit = tmbpy.fit(model, {"y": [0.9, 1, 1.1, 1.4]})
    assert (fit.estimates["mu"], fit.std_errors["mu"]) == approx((1.1, 0.5), rel=1e-4)
    assert np.isnan(fit.std_errors["log_sd"])


@pytest.mark.parametrize("objective", ["a * a", "a * a + b", "a * a - b * b", "a * a + abs(b - 1)"])
def test_only_a_strict_minimum_counts_as_converged(template, objective):
    with pytest.warns(tmbpy.ConvergenceWarning, match=r"\bb\b"):
        assert not tmbpy.fit(template(f"PARAMETER(a, 1); PARAMETER(b); return {objective};"), {}).converged


def test_a_start_at_a_saddle_is_left(template):
    fit = tmbpy.fit(template("PARAMETER(a); PARAMETER(b); return a * a + pow(b * b - 1, 2);"), {})
    assert (fit.nll, abs(fit.estimates["b"])) == approx((0, 1), abs=1e-8)


def test_a_saddle_on_a_bound_and_a_narrow_box_are_no_obstacle(template):
    model = template("PARAMETER(a); return pow(a, 4) - 2 * a * a;")
    for bounds, expected in [((0, None), 1), ((None, 0), -1), ((1 - 1e-4, 1 + 1e-4), 1)]:
        fit = tmbpy.fit(model, {}, bounds={"a": bounds})
        assert (fit.estimates["a"], fit.std_errors["a"]) == approx((expected, 8**-0.5), rel=1e-5)


@pytest.mark.parametrize("seed", range(50))
def test_a_correlation_comes_back_from_its_plateau(template, seed):
    """From zero, the random effects first stand in for the intercept and slope, which drives their correlation to 1."""
    model = template("""
        DATA_MATRIX(y); PARAMETER_VECTOR(b, 2); PARAMETER_VECTOR(log_sd, 3); PARAMETER(t);
        PARAMETER_MATRIX(u, 2, y.rows()); RANDOM_EFFECT(u);
        vector<Type> sd = exp(log_sd);
        Type cross = tanh(t) * sd(0) * sd(1), nll = 0;
        matrix<Type> S(2, 2);
        S << sd(0) * sd(0), cross, cross, sd(1) * sd(1);
        for (int i = 0; i < y.rows(); i++) {
          nll += density::MVNORM(S)(u.col(i));
          for (int j = 0; j < y.cols(); j++) nll -= dnorm(y(i, j), b(0) + u(0, i) + (b(1) + u(1, i)) * j, sd(2), true);
        }
        return nll;
    """)
    rng = np.random.default_rng(seed)
    y = rng.normal(rng.normal(250, 40, (18, 1)) + rng.normal(10, 6, (18, 1)) * np.arange(10), 25)
    near = tmbpy.fit(model, {"y": y}, {"b": [250, 10], "log_sd": np.log([40, 6, 25])})
    assert tmbpy.fit(model, {"y": y}).nll == approx(near.nll, abs=1e-6)


def test_a_bound_holds_its_parameter_and_the_rest_adjust(regression, line):
    fit = tmbpy.fit(regression, line, bounds={"beta": ([None, -np.inf, -5], [np.inf, 1.5, None]), "log_sd": (-3, 3)})
    beta, errors = least_squares(line["X"][:, ::2], line["y"] - 1.5 * line["X"][:, 1])
    assert fit.converged
    assert (fit.on_bounds, fit.estimates["beta"][1]) == (["beta[1]"], 1.5)
    np.testing.assert_allclose([fit.estimates["beta"][::2], fit.std_errors["beta"][::2]], [beta, errors], rtol=1e-5)
    assert np.isnan(fit.std_errors["beta"][1])
    assert "on a bound: beta[1]" in str(fit).splitlines()[0]


def test_an_optimum_just_inside_a_bound_has_its_usual_errors(regression, line):
    beta, errors = least_squares(line["X"], line["y"])
    fit = tmbpy.fit(regression, line, bounds={"beta": (None, beta + 1e-5)})
    np.testing.assert_allclose([fit.estimates["beta"], fit.std_errors["beta"]], [beta, errors], rtol=1e-5)


def test_a_map_shares_and_fixes_values(regression, line):
    options = {"parameters": {"log_sd": 0.5, "beta": [1, 7, 3]}, "map": {"beta": [9, -1, 9]}}
    assert list(tmbpy.Objective(regression, line, **options).par) == [2, 0.5]
    fit = tmbpy.fit(regression, line, **options)
    joined, rest = line["X"][:, 0] + line["X"][:, 2], line["y"] - 7 * line["X"][:, 1]
    shared = joined @ rest / (joined @ joined)
    error = np.sqrt(np.mean((rest - shared * joined) ** 2) / (joined @ joined))
    np.testing.assert_allclose(
        [fit.estimates["beta"], fit.std_errors["beta"]], [[shared, 7, shared], [error, 0, error]], rtol=1e-5
    )
    assert fit.aic == 2 * fit.nll + 4


def test_the_order_in_which_parameters_are_given_does_not_matter(regression, line):
    given = {
        "parameters": {"beta": [0, 0, 0], "log_sd": 0.5},
        "bounds": {"beta": (None, [9, 1.5, 9]), "log_sd": (0, 1)},
    }
    reverse = {name: dict(reversed(entries.items())) for name, entries in given.items()}
    first, second = (tmbpy.fit(regression, line, map={"log_sd": -1}, **options) for options in (given, reverse))
    assert first.summary().equals(second.summary())
    assert (second.on_bounds, second.estimates["beta"][1], second.estimates["log_sd"]) == (["beta[1]"], 1.5, 0.5)
    free = line["X"][:, ::2]
    assert second.std_errors["beta"][::2] == approx(np.exp(0.5) * np.sqrt(np.diag(np.linalg.inv(free.T @ free))))


def test_free_values_follow_the_order_of_their_codes(regression, line):
    objective = tmbpy.Objective(regression, line, {"beta": [1, 2, 3]}, map={"beta": [5, np.nan, 2], "log_sd": -1})
    assert (list(objective.par), objective.names) == ([3, 1], ["beta", "beta"])


def test_errors_of_random_effects_and_adreports_include_those_of_the_fixed(two_levels):
    n = 100_000
    y = np.random.default_rng(1).normal(size=n)
    fit = tmbpy.fit(two_levels, {"y": y})
    np.testing.assert_allclose(fit.estimates["u"], (y + y.mean()) / 2, atol=1e-8)
    np.testing.assert_allclose(fit.std_errors["u"], np.sqrt(0.5 + 0.5 / n), rtol=1e-9)
    assert (fit.cov[0, 0], fit.std_errors["total"]) == approx((2 / n, np.sqrt(n)), rel=1e-6)


def test_models_with_nothing_to_estimate_have_a_value(template, two_levels):
    fit = tmbpy.fit(template("DATA_SCALAR(x); return x * x;"), {"x": 3})
    assert (fit.converged, fit.nll, fit.par.shape, fit.cov.shape, len(fit.summary())) == (True, 9, (0,), (0, 0), 0)
    assert "converged" in str(fit)
    assert (tmbpy.Objective(fit.model, {"x": 3}).gr().shape, fit.std_errors) == ((0,), {})
    assert tmbpy.fit(two_levels, {"y": 1}, map={"mu": -1}).nll == approx(1.515512123484645)
    assert tmbpy.fit(two_levels, {"y": 1}, random=[]).nll == approx(np.log(2 * np.pi))


def test_the_printout_leads_with_the_verdict(two_levels):
    first, second, *table = str(tmbpy.fit(two_levels, {"y": [1, 3]})).splitlines()
    assert first == "Laplace fit: converged"
    assert second.startswith("nll 3.0310   AIC 8.06")
    assert second.endswith("1 fixed, 2 random")
    assert [row.split() for row in table[:3]] == [["estimate", "std_error"], ["mu", "2", "1"], ["total", "4", "1.4142"]]
    assert table[3] == "summary() also has u"


def test_forgetting_to_mark_many_random_effects_is_refused_at_once(two_levels):
    with pytest.raises(tmbpy.TooLargeError, match=r"100001 free fixed effects.*`random`"):
        tmbpy.fit(two_levels, {"y": np.zeros(100_000)}, random=[])


def test_a_hessian_too_large_to_build_is_refused_at_once(template):
    model = template("""
        DATA_INTEGER(sums); PARAMETER_VECTOR(u, 50000); RANDOM_EFFECT(u);
        Type nll = (u * u).sum();
        for (int k = 0; k < sums; k++) nll += exp(u.tail(50000 - k).sum());
        return nll;
    """)
    with pytest.raises(tmbpy.TooLargeError, match="inside a nonlinear function"):
        tmbpy.fit(model, {"sums": 33})
    fit = tmbpy.fit(model, {"sums": 1})
    # Each effect is -w / 50000, with w exp(w) = 25000.
    assert fit.estimates["u"].sum() == pytest.approx(-scipy.special.lambertw(25000).real)
    assert fit.check_laplace(draws=100).blocks == 1
    with pytest.raises(tmbpy.TooLargeError, match="sum over 50000 random effects"):
        _ = fit.joint_precision


@pytest.mark.parametrize(("excess", "start"), [(3e-3, 0), (1e-2, -14), (1e-1, -14)])
def test_a_shallow_minimum_is_told_from_the_plateau_beside_it(template, excess, start):
    """With unit noise, the variance's estimate is the mean square less one."""
    model = template("""
        DATA_VECTOR(y); PARAMETER(log_sd); PARAMETER_VECTOR(u, y.size()); RANDOM_EFFECT(u);
        return -sum(dnorm(u, 0, 1, true)) - sum(dnorm(y, exp(log_sd) * u, 1, true));
    """)
    fit = tmbpy.fit(model, {"y": np.full(20, np.sqrt(1 + excess))}, {"log_sd": start})
    assert np.exp(2 * fit.estimates["log_sd"]) == approx(excess, rel=1e-5)


def test_a_start_without_any_slope_is_named(template):
    model = template("PARAMETER(rate, 1); return pow(exp(-1e4 * rate) - 0.5, 2);")
    with pytest.warns(tmbpy.ConvergenceWarning, match="never moved rate, so try other start values"):
        tmbpy.fit(model, {}, bounds={"rate": (0.5, None)})


@pytest.mark.parametrize("mistake", ["the sign", "no log", "not random"])
def test_the_usual_causes_of_an_objective_without_a_minimum_are_named(template, mistake):
    model = template("""
        DATA_VECTOR(y); DATA_SCALAR(sign); DATA_INTEGER(give_log); DATA_SCALAR(weight);
        PARAMETER(mu); PARAMETER(log_sd); PARAMETER(log_tau); PARAMETER_VECTOR(u, y.size());
        return -sign * sum(dnorm(y, mu + u, exp(log_sd), give_log)) - weight * sum(dnorm(u, 0, exp(log_tau), true));
    """)
    latent = mistake == "not random"
    data = {"y": [1, 1.5, 4], "sign": -1 if mistake == "the sign" else 1, "give_log": mistake != "no log"}
    with pytest.warns(tmbpy.ConvergenceWarning, match="seems to fall without limit"):
        fit = tmbpy.fit(model, data | {"weight": latent}, map={} if latent else {"u": -1, "log_tau": -1})
    assert len(str(fit).splitlines()[1]) < 100


def test_factors_that_all_start_at_zero_leave_it_together(template):
    model = template("""
        DATA_VECTOR(age); DATA_VECTOR(size); PARAMETER(largest); PARAMETER(rate);
        return -sum(dnorm(size, largest * (1 - exp(-rate * age)), 1, true));
    """)
    age = np.arange(1.0, 13)
    fit = tmbpy.fit(model, {"age": age, "size": 80 * (1 - np.exp(-0.3 * age))})
    assert fit.par == approx([80, 0.3])


@pytest.mark.parametrize("depth", [300, 350, 356, 360, 374, 600])
def test_a_curvature_that_overflows_ends_in_a_verdict(template, depth):
    """With its effects left as fixed, a hierarchical model falls for ever as their sd vanishes."""
    model = template("PARAMETER(s); PARAMETER_VECTOR(u, 3); return -sum(dnorm(u, 0, exp(s), true));")
    with pytest.warns(tmbpy.ConvergenceWarning):
        assert not tmbpy.fit(model, {}, {"s": -depth, "u": np.exp(-depth) * np.array([1e-100, -1e-9, 0])}).converged
