"""Profiles, covariances, bias correction, REML and refits, against closed forms."""

import math

import numpy as np
import pytest
import scipy.optimize
import scipy.special
import scipy.stats
from pytest import approx  # noqa: PT013

import tmbpy

GROUP = np.repeat(np.arange(12), 4)
Z = np.identity(12)[GROUP]


@pytest.fixture(scope="module")
def mixed(template):
    return template("""
        DATA_VECTOR(y); DATA_MATRIX(X); DATA_IVECTOR(group);
        PARAMETER_VECTOR(beta, X.cols()); PARAMETER_VECTOR(u, group.maxCoeff() + 1); RANDOM_EFFECT(u);
        PARAMETER(log_tau); PARAMETER(log_sd); PARAMETER_VECTOR(unused, 0);
        vector<Type> mean = X * beta, level = beta(0) + u, growth = exp(u);
        for (int i = 0; i < y.size(); i++) mean(i) += u(group(i));
        Type tau = exp(log_tau), first = exp(level(0));
        ADREPORT(level); ADREPORT(growth); ADREPORT(tau); ADREPORT(first);
        return -sum(dnorm(u, Type(0), tau, true)) - sum(dnorm(y, mean, exp(log_sd), true));
    """)


def grouped(tau=1.0, seed=1):
    rng = np.random.default_rng(seed)
    X = np.column_stack([np.ones(48), rng.normal(size=48)])
    return {"y": rng.normal(X @ [1, 2] + rng.normal(0, tau, 12)[GROUP], 0.7), "X": X, "group": GROUP}


DATA = grouped()


@pytest.fixture(scope="module")
def fit(mixed):
    return tmbpy.fit(mixed, DATA)


def exact_nll(log_tau, log_sd, data=DATA, reml=False):
    """With beta at its generalised least squares estimate, or integrated out."""
    y, X = data["y"], data["X"]
    covariance = np.exp(2 * log_tau) * Z @ Z.T + np.exp(2 * log_sd) * np.identity(48)
    information = X.T @ np.linalg.solve(covariance, X)
    beta = np.linalg.solve(information, X.T @ np.linalg.solve(covariance, y))
    nll = -scipy.stats.multivariate_normal(X @ beta, covariance).logpdf(y)
    return nll + reml * np.linalg.slogdet(information / (2 * np.pi))[1] / 2


def exact_profile(log_tau, data=DATA):
    return scipy.optimize.minimize_scalar(lambda log_sd: exact_nll(log_tau, log_sd, data), (-1, 0)).fun


def cutoff(level):
    return scipy.stats.chi2(1).ppf(level) / 2


@pytest.mark.parametrize("level", [0.2, 0.95, 0.998])
def test_a_profiles_interval_ends_where_the_exact_profile_crosses(fit, level):
    ends = fit.profile("log_tau").interval(level)
    assert ends[0] < fit.estimates["log_tau"] < ends[1]
    assert [exact_profile(end) - fit.nll for end in ends] == approx([cutoff(level)] * 2, rel=1e-3)
    assert fit.profile("tau").interval(level) == approx(np.exp(ends), rel=2e-4)


def test_a_regressions_profiles_are_those_of_the_t_statistic(regression):
    X, y = np.column_stack([DATA["X"], GROUP]), DATA["y"]
    fit = tmbpy.fit(regression, {"X": X, "y": y})
    beta, (squares,) = np.linalg.lstsq(X, y)[:2]
    for profile, weights in [
        (fit.profile("beta", 1), [0, 1, 0]),
        (fit.profile("beta[-1]"), [0, 0, 1]),
        (fit.profile({"beta": [1, -2, 0], "beta[2]": 5}), [1, -2, 5]),
    ]:
        reach = np.sqrt(np.expm1(2 * cutoff(0.95) / 48) * squares * (weights @ np.linalg.solve(X.T @ X, weights)))
        assert (profile.interval() - beta @ weights) / reach == approx([-1, 1], rel=1e-4)
    assert profile.label == "beta[0] -2 beta[1] +5 beta[2]"
    assert profile.table["value"].is_monotonic_increasing
    assert profile.table["nll"].min() == fit.nll


def test_a_profile_through_the_random_effects_is_exact_when_all_is_gaussian(mixed):
    fit = tmbpy.fit(mixed, DATA, map={"log_tau": -1, "log_sd": -1})
    lower, upper = fit.summary(0.95).loc["level[0]", ["lower", "upper"]]
    assert fit.profile("level", 0).interval() == approx((lower, upper), rel=1e-4)
    assert fit.profile("first").interval() == approx(np.exp([lower, upper]), rel=2e-4)


def test_a_profile_ends_at_a_bound_or_levels_off(mixed, fit):
    estimate = fit.estimates["log_tau"]
    lower, upper = fit.refit(bounds={"log_tau": (estimate - 0.1, None)}).profile("log_tau").interval()
    assert (lower, upper) == approx((estimate - 0.1, fit.profile("log_tau").interval()[1]), rel=1e-4)

    data = grouped(tau=0)
    data["y"] -= Z @ Z.T @ (data["y"] - data["X"] @ [1, 2]) / 4
    with pytest.warns(tmbpy.ConvergenceWarning, match="singular along log_tau"):
        flat = tmbpy.fit(mixed, data)
    lower, upper = flat.profile("log_tau").interval()
    assert (lower, exact_profile(upper, data) - flat.nll) == approx((-math.inf, cutoff(0.95)), rel=1e-3)
    assert flat.profile("tau").interval() == approx((0, math.exp(upper)), abs=1e-3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["bet"], "no parameter or ADREPORT 'bet'; did you mean 'beta'"),
        (["beta"], r"beta has shape \(2,\), so its profile needs an index"),
        (["beta", 2], r"no beta\[2\], since beta has shape \(2,\)"),
        ([{"beta": [1, 2, 3]}], r"weights of beta have shape \(3,\)"),
        ([{"beta": 0}], "no free parameter moves it"),
    ],
)
def test_a_profile_of_nothing_is_refused(fit, arguments, message):
    with pytest.raises(tmbpy.InputError, match=message):
        fit.profile(*arguments)


def test_the_joint_precision_is_hendersons_matrix(mixed):
    fit = tmbpy.fit(mixed, DATA, map={"log_tau": -1, "log_sd": -1})
    design = np.hstack([DATA["X"], Z])
    expected = design.T @ design + np.diag([0] * 2 + [1] * 12)
    np.testing.assert_allclose(fit.joint_precision.toarray(), expected, atol=1e-6)
    assert fit.joint_labels[1:3] == ["beta[1]", "u[0]"]
    levels = np.column_stack([np.ones(12), np.zeros(12), np.identity(12)])
    np.testing.assert_allclose(fit.covariance("level"), levels @ np.linalg.solve(expected, levels.T), atol=1e-8)


def test_draws_and_covariances_agree_with_the_joint_precision(fit):
    names = ["beta", "u", "log_tau", "log_sd"]
    covariance = np.linalg.inv(fit.joint_precision.toarray())
    np.testing.assert_allclose(fit.covariance(names), covariance, atol=1e-10)
    draws = fit.draws(20_000, seed=1)
    flat = np.column_stack([draws[name] - fit.estimates[name] for name in names])
    white = np.linalg.solve(np.linalg.cholesky(covariance), flat.T)
    np.testing.assert_allclose(white @ white.T / 20_000, np.identity(16), atol=0.04)
    np.testing.assert_allclose(draws["growth"], np.exp(draws["u"]))


def test_bias_correction_adds_half_the_conditional_variance(mixed, fit):
    variance = 1 / (4 * np.exp(-2 * fit.estimates["log_sd"]) + np.exp(-2 * fit.estimates["log_tau"]))
    assert fit.bias_corrected["growth"] == approx(fit.estimates["growth"] * (1 + variance / 2), rel=1e-9)
    assert fit.bias_corrected["tau"] == fit.estimates["tau"]
    plain = tmbpy.fit(mixed, DATA, random=[], map={"log_tau": -1})
    assert list(plain.bias_corrected["growth"]) == list(plain.estimates["growth"])
    with pytest.raises(KeyError, match="did you mean 'growth'"):
        fit.bias_corrected["grwth"]


def test_many_random_effects_take_linear_memory(two_levels):
    n = 100_000
    fit = tmbpy.fit(two_levels, {"y": np.random.default_rng(1).normal(size=n)})
    assert fit.joint_precision.nnz == 3 * n + 1
    assert fit.bias_corrected["u"] == approx(fit.estimates["u"])
    assert fit.covariance(["u[0]", "u[9]"]).to_numpy() == approx(0.5 * np.identity(2) + 0.5 / n)
    with pytest.raises(tmbpy.TooLargeError, match="choose some by name"):
        fit.covariance("u")


def test_functions_of_wide_sums_are_corrected_without_a_dense_hessian(template):
    model = template("""
        DATA_VECTOR(y); PARAMETER_VECTOR(u, y.size()); RANDOM_EFFECT(u);
        Type log_total = log(exp(u).sum()), share = 3 * exp(u(0)) / exp(u).sum();
        ADREPORT(log_total); ADREPORT(share);
        return (u * u + (y - u) * (y - u)).sum() / 2;
    """)
    y = np.append(20, np.random.default_rng(1).normal(size=50_000))
    fit, p = tmbpy.fit(model, {"y": y}), scipy.special.softmax(y / 2)
    # Each is a quarter of the trace of the quantity's Hessian, since the effects' variance is a half.
    assert fit.bias_corrected["log_total"] - fit.estimates["log_total"] == approx((1 - p @ p) / 4)
    assert fit.bias_corrected["share"] - fit.estimates["share"] == approx(3 * p[0] * (p @ p - p[0]) / 2)


def test_profiling_the_mean_of_a_gaussian_model_changes_nothing(mixed, fit):
    profiled = tmbpy.fit(mixed, DATA, profile="beta")
    assert (profiled.nll, profiled.aic, len(profiled.par)) == approx((fit.nll, fit.aic, 2), rel=1e-10)
    np.testing.assert_allclose(profiled.summary()["estimate"], fit.summary()["estimate"], atol=1e-6)
    assert profiled.bias_corrected["growth"] == approx(fit.bias_corrected["growth"], rel=1e-6)
    assert profiled.profile("beta", 0).interval() == approx(fit.profile("beta", 0).interval(), rel=1e-2)
    objective = tmbpy.Objective(mixed, DATA, profile=["beta"])
    assert (objective.names, objective.fn([0.3, -0.2])) == (["log_tau", "log_sd"], approx(exact_nll(0.3, -0.2)))


def test_reml_maximises_the_restricted_likelihood(mixed, fit):
    reml = tmbpy.fit(mixed, DATA, reml=["beta"])
    exact = scipy.optimize.minimize(lambda x: exact_nll(*x, reml=True), [0, 0])
    assert [reml.nll, *reml.par] == approx([exact.fun, *exact.x], abs=1e-5)
    assert str(reml).startswith("REML fit: converged")
    assert reml.summary().loc["beta[0]", "kind"] == "fixed"
    with pytest.raises(tmbpy.InputError, match="REML likelihoods"):
        reml.likelihood_ratio(fit.refit(map={"log_tau": -1}))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"profile": ["bta"]}, "profile names 'bta'.*did you mean 'beta'"),
        ({"reml": ["u"], "random": ["u"]}, "in both random and reml"),
        ({"profile": "beta", "bounds": {"beta": (0, 9)}}, "in profile, so it cannot have bounds"),
        ({"quadrature": 2.5}, "quadrature must be a whole number"),
    ],
)
def test_methods_that_do_not_fit_together_are_refused(mixed, options, message):
    with pytest.raises(tmbpy.InputError, match=message):
        tmbpy.fit(mixed, DATA, **options)


def test_a_likelihood_ratio_test_compares_sums_of_squares(regression):
    X, y = np.column_stack([DATA["X"], GROUP % 2]), DATA["y"]
    full = tmbpy.fit(regression, {"X": X, "y": y})
    test = full.likelihood_ratio(full.refit({"X": X[:, :2]}))
    statistic = 48 * np.log(np.linalg.lstsq(X[:, :2], y)[1][0] / np.linalg.lstsq(X, y)[1][0])
    assert (test.statistic, test.df, test.p_value) == approx((statistic, 1, scipy.stats.chi2(1).sf(statistic)))
    assert full.refit({"X": X[:, :2]}).likelihood_ratio(full, boundary=True).p_value == approx(test.p_value / 2)
    with pytest.warns(tmbpy.ConvergenceWarning, match="48 rows in one fit and 47 in the other"):
        full.refit({"X": X[:, :1]}).likelihood_ratio(full.refit({"X": X[1:], "y": y[1:]}))
    assert full.bic(48) == approx(full.aic + 4 * (np.log(48) - 2))


def test_a_refit_equals_a_new_fit_and_takes_fewer_steps(mixed, fit):
    other, peeled = {"y": DATA["y"] + 0.1 * np.cos(np.arange(48))}, {key: value[:40] for key, value in DATA.items()}
    for data in (other, peeled):
        again, fresh = fit.refit(data), tmbpy.fit(mixed, DATA | data)
        np.testing.assert_allclose(again.summary().iloc[:, :2], fresh.summary().iloc[:, :2], atol=1e-5)
        assert again.evaluations < fresh.evaluations


def test_a_refit_fixes_at_the_estimate_or_a_given_value_and_can_lift_that(fit):
    assert fit.refit(map={"log_tau": -1}).nll == approx(fit.nll)
    held = fit.refit(parameters={"log_tau": 1}, map={"log_tau": -1})
    assert held.nll == approx(exact_profile(1))
    assert held.refit(map={"log_tau": None}).nll == approx(fit.nll)
    with pytest.raises(tmbpy.InputError, match="-1 fixes it"):  # None for R's NA
        fit.refit(map={"log_tau": None})
    assert fit.refit(parameters={"log_tau": 2, "beta": [5, -5]}).nll == approx(fit.nll)


def test_parameters_that_the_objective_ignores_are_named(mixed):
    with pytest.warns(tmbpy.ConvergenceWarning, match=r"the objective ignores unused\[0\] and unused\[1\]$"):
        tmbpy.fit(mixed, DATA, {"unused": [0, 0]})
    with pytest.raises(tmbpy.StartError, match=r"the objective ignores unused\[0\]"):
        tmbpy.fit(mixed, DATA, {"unused": [0]}, random=["u", "unused"])


@pytest.mark.parametrize(
    ("start", "y", "message"),
    [
        ({"a": -2}, 1, r"cpp:6: log\(-2\) gives nan"),
        ({"b": 0}, 1, r"cpp:7: 3 / 0 gives inf"),
        ({"u": 800}, 1, r"cpp:8: exp\(800\) gives inf"),
        ({}, np.nan, r"cpp:9: .* gives nan, from an operand that depends on the data alone"),
        ({"c": 0}, 1, "finite, but not its derivative in c$"),
    ],
)
def test_a_start_that_is_not_finite_names_its_operation_and_line(template, start, y, message):
    model = template("""
        DATA_SCALAR(y); PARAMETER(a, 1); PARAMETER(b, 1); PARAMETER(c, 1); PARAMETER(u); RANDOM_EFFECT(u);
        Type nll = CppAD::CondExpGt(b, Type(5), sqrt(b - 5), lgamma(b + 2)) + pow(c, 0.3);
        nll += u * u;
        nll += log(a);
        nll += 3 / b;
        nll += exp(u);
        nll -= dnorm(y, u, Type(1), true);
        return nll;
    """)
    with pytest.raises(tmbpy.StartError, match=message):
        tmbpy.fit(model, {"y": y}, start)


def test_plots_show_the_intervals(fit):
    beta, u = fit.plot(["beta", "u"], level=0.9).axes
    ends = np.array(u.collections[0].get_segments())[:, :, 1]
    np.testing.assert_allclose(
        ends, fit.estimates["u"][:, None] + np.outer(fit.std_errors["u"], [-1.644854, 1.644854]), atol=1e-6
    )
    assert (beta.get_title(), len(fit.plot().axes)) == ("beta", 4)
    profile = fit.profile("tau")
    assert [line.get_xdata()[0] for line in profile.plot().axes[0].lines[2:]] == approx(profile.interval())


def test_a_notebook_shows_names_as_text(template):
    fit = tmbpy.fit(template("PARAMETER(a); ADREPORT(Type(int(1)<int(2)) * a); return a * a;"), {})
    page = fit._repr_html_()
    assert "<strong>Maximum likelihood fit: converged</strong>" in page
    assert "int(1)&lt;int(2)" in page


@pytest.mark.filterwarnings("ignore:the fit has not converged")
def test_a_profile_levels_off_before_rounding_error_takes_over(template):
    """As in a state-space model, whose marginal cannot be computed once its process sd is far below the states."""
    model = template("PARAMETER(log_sd, -16); return exp(2 * log_sd) + 1e-20 * sqrt(log_sd + 28);")
    lower, upper = tmbpy.fit(model, {}).profile("log_sd").interval()
    assert (lower, upper) == approx((-math.inf, math.log(cutoff(0.95)) / 2), rel=1e-3)
