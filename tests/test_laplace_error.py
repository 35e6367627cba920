"""Quadrature and the check of the Laplace approximation, against integrals on a grid."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.special
import scipy.stats
from pytest import approx  # noqa: PT013

import tmbpy
from conftest import stored

REFERENCE = Path(__file__).parents[1] / "benchmarks" / "reference"
BINARY = stored("after_fit_values", "binary/data/")


@pytest.fixture(scope="module")
def logistic(template):
    """The first `sloped` groups have a random slope too. The sum is scaled to and fro, to test its separation."""
    return template("""
        DATA_VECTOR(y); DATA_VECTOR(x); DATA_IVECTOR(group); DATA_INTEGER(sloped);
        PARAMETER_VECTOR(beta, 2); PARAMETER(log_sd);
        PARAMETER_VECTOR(u, group.maxCoeff() + 1); RANDOM_EFFECT(u); PARAMETER_VECTOR(v, sloped); RANDOM_EFFECT(v);
        Type sd = exp(log_sd), nll = (u * u).sum() / (2 * sd * sd) + Type(u.size()) * log(sd * sqrt(2 * M_PI));
        nll -= sum(dnorm(v, Type(0), sd / 2, true));
        for (int i = 0; i < y.size(); i++) {
          Type eta = beta(0) + u(group(i)) + x(i) * (group(i) < sloped ? beta(1) + v(group(i)) : beta(1));
          nll -= dbinom(y(i), Type(1), invlogit(eta), true);
        }
        return -(sd * -nll) / sd;
    """)


def exact_nll(par, sloped):
    z = np.linspace(-7, 7, 71)
    log_weights = scipy.stats.norm.logpdf(z) + np.log(z[1] - z[0])
    total, sd = 0, np.exp(par[2])
    for group, (y, x) in enumerate(zip(BINARY["y"].reshape(-1, 3), BINARY["x"].reshape(-1, 3), strict=True)):
        v, more = (z[:, None, None] * sd / 2, log_weights[:, None]) if group < sloped else (0, 0)
        eta = par[0] + sd * z[:, None] + x * (par[1] + v)
        total -= scipy.special.logsumexp(scipy.special.log_expit((2 * y - 1) * eta).sum(-1) + log_weights + more)
    return total


@pytest.mark.parametrize("sloped", [0, 40])
def test_quadrature_maximises_the_exact_likelihood(logistic, sloped):
    fit = tmbpy.fit(logistic, BINARY | {"sloped": sloped}, quadrature=25)
    assert fit.nll == approx(exact_nll(fit.par, sloped), abs=1e-5)
    for step in 1e-3 * np.identity(3):
        assert exact_nll(fit.par + step, sloped) == approx(exact_nll(fit.par - step, sloped), abs=1e-7)
    assert str(fit).startswith("Quadrature (25 nodes) fit: converged")


def test_quadrature_equals_lme4s(logistic):
    fit = tmbpy.fit(logistic, BINARY | {"sloped": 0}, quadrature=9)
    ours = np.hstack([fit.nll, fit.estimates["beta"], np.exp(fit.estimates["log_sd"]), fit.std_errors["beta"]])
    assert ours == approx(stored("after_fit_values", "binary/lme4/")["values"], abs=1e-5)


def test_a_coarse_rules_gradient_follows_its_nodes(logistic):
    objective = tmbpy.fit(logistic, BINARY | {"sloped": 100}, quadrature=2)._solution.marginal()
    par = np.array([0.3, 0.5, 0.8])
    differences = [(objective.value(par + step) - objective.value(par - step)) / 2e-4 for step in 1e-4 * np.identity(3)]
    assert objective.value_and_gradient(par)[1] == approx(differences, rel=1e-6)


@pytest.mark.parametrize("sloped", [0, 40])
def test_laplace_on_small_binary_clusters_is_flagged_with_its_error(logistic, sloped):
    with pytest.warns(tmbpy.LaplaceWarning, match="off by .*quadrature"):
        fit = tmbpy.fit(logistic, BINARY | {"sloped": sloped})
    check = fit.check_laplace()
    assert (fit.converged, check.ok, check.blocks, check.largest_block) == (True, False, 150, 1 + (sloped > 0))
    assert check.log_error == approx(fit.nll - exact_nll(fit.par, sloped), abs=4 * check.std_error)
    assert check.std_error < 0.03
    assert check.pareto_k < 0.7
    assert "UNRELIABLE APPROXIMATION" in str(fit).splitlines()[0]


def test_a_good_approximation_passes(two_levels):
    exact = tmbpy.fit(two_levels, {"y": np.arange(30)}).check_laplace()
    assert (exact.ok, exact.log_error) == (True, approx(0, abs=1e-9))
    assert tmbpy.fit(two_levels, {"y": [1]}, random=[]).check_laplace().ok

    fit = tmbpy.fit("fluctuating_selection", pd.read_csv(REFERENCE / "fluctuating_selection_simulated.csv"))
    check = fit.check_laplace(8000)
    assert (check.ok, check.blocks, fit.caveat) == (True, 1, "")
    assert check.log_error == approx(2803.207919 - 2803.210008, abs=0.02)


def test_quadrature_over_a_large_block_is_refused():
    data = pd.read_csv(REFERENCE / "fluctuating_selection_simulated.csv")
    with pytest.raises(tmbpy.TooLargeError, match=r"the block of x_theta\[0\] has 50 effects"):
        tmbpy.fit("fluctuating_selection", data, quadrature=3)
