"""The three bundled models of Brehm et al. Each is Gaussian, so its marginal likelihood has a closed form."""

import numpy as np
import pytest
import scipy.stats

import tmbpy
from tmbpy import simulators

both_forms = pytest.mark.parametrize("centred", [0, 1])


def same(labels):
    return np.equal.outer(*[labels.to_numpy()] * 2)


def outcomes_covariance(rows, sigma, tau_r, tau_b):
    slopes = np.outer(rows["x"], rows["x"]) * same(rows["outcome"])
    return sigma**2 * np.identity(len(rows)) + tau_r**2 * same(rows["subject"]) + tau_b**2 * slopes


@both_forms
def test_eight_schools_has_the_closed_form(centred):
    rows = simulators.eight_schools(seed=1)
    exact = -scipy.stats.norm(0, np.hypot(rows["se"], 3)).logpdf(rows["y"]).sum()
    assert tmbpy.Objective("eight_schools", {**rows, "centred": centred}).fn(np.log([3])) == pytest.approx(exact)


@both_forms
def test_random_intercepts_has_the_closed_form_whatever_the_labels(centred):
    rows = simulators.random_intercepts(6, seed=1).sample(20, random_state=1)
    rows["subject"] = 1000 - 7 * rows["subject"]
    covariance = 0.8**2 * np.identity(20) + 1.5**2 * same(rows["subject"])
    exact = -scipy.stats.multivariate_normal(0.3 - 0.2 * rows["x"], covariance).logpdf(rows["y"])
    objective = tmbpy.Objective("random_intercepts", {**rows, "centred": centred})
    assert objective.fn([0.3, -0.2, *np.log([0.8, 1.5])]) == pytest.approx(exact)
    assert list(objective.report(objective.par)["subjects"]) == sorted(set(rows["subject"]))


@both_forms
def test_multiple_outcomes_has_the_closed_form(centred):
    rows = simulators.multiple_outcomes(9, 4, seed=1).sample(30, random_state=1)
    marginal = scipy.stats.multivariate_normal(0.3 - 0.2 * rows["x"], outcomes_covariance(rows, 0.8, 1.5, 0.4))
    objective = tmbpy.Objective("multiple_outcomes", {**rows, "centred": centred})
    assert objective.fn([0.3, -0.2, *np.log([0.8, 1.5, 0.4])]) == pytest.approx(-marginal.logpdf(rows["y"]))


@pytest.mark.parametrize(
    ("model", "design", "truth"),
    [
        ("eight_schools", {"tau": 3, "se": np.linspace(1, 4, 2000)}, {"tau": 3}),
        ("random_intercepts", {"subjects": 1000, "tau": 2, "sigma": 0.5}, {"tau": 2, "sigma": 0.5, "beta": [0, 0.2]}),
        ("multiple_outcomes", {"subjects": 300, "outcomes": 40}, {"tau_b": 0.16, "tau_r": 0.7**0.5, "beta": [0, 0.2]}),
    ],
)
def test_a_fit_recovers_what_the_simulator_drew_from(model, design, truth):
    rows = getattr(simulators, model)(**design, seed=1)
    fit = tmbpy.fit(model, rows)
    for name, value in truth.items():
        assert np.all(np.abs(fit.estimates[name] - value) < 3.5 * fit.std_errors[name]), name


def test_the_default_priors_are_those_in_the_manual():
    inputs = tmbpy.inputs.Inputs.of("multiple_outcomes", simulators.multiple_outcomes(3, 2, seed=1))
    problem = tmbpy.problem.Problem(inputs, {})
    point = np.random.default_rng(1).normal(size=len(problem.native.start))
    beta, variance, taus = point[:2], np.exp(2 * point[2]), np.exp(point[3:5])
    stated = scipy.stats.norm(0, 100).logpdf(beta).sum() + scipy.stats.halfcauchy(0, 10).logpdf(taus).sum()
    stated += scipy.stats.invgamma(0.01, scale=0.01).logpdf(variance) + np.log(2 * variance * taus.prod())
    assert problem.native.log_prior(point) == pytest.approx(stated)


@pytest.mark.parametrize(
    ("model", "change", "message"),
    [
        ("eight_schools", {"se": [1.0] * 7 + [0]}, r"se\[7\] is 0"),
        ("eight_schools", {"se": [1.0] * 7}, "se has 7 values, but y has 8"),
        ("random_intercepts", {"y": [0, np.nan] * 20}, r"y\[1\] is nan"),
        ("random_intercepts", {"subject": [0, tmbpy.values.NA_FROM_R] * 20}, r"subject\[1\] is NA"),
        ("multiple_outcomes", {"outcome": [1, 2]}, "outcome has 2 values, but y has 4900"),
    ],
)
def test_bad_data_are_named(model, change, message):
    with pytest.raises(tmbpy.TemplateError, match=message):
        tmbpy.fit(model, {**getattr(simulators, model)(seed=1), **change})
