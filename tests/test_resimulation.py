"""The bootstrap, the consistency check, and data that change without a new recording."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import tmbpy

Y = np.random.default_rng(1).normal(2, 2, 40)


@pytest.fixture(scope="module")
def weighted(template):
    """The simulation's noise has the sd `noise`, and the likelihood's 1."""
    return template("""
        DATA_VECTOR(y); DATA_VECTOR(w); DATA_SCALAR(noise, 1); DATA_INTEGER(redraws, 1); DATA_INTEGER(branches, 0);
        Type weight = w.sum();
        DATA_UPDATE(w);
        PARAMETER(mu); PARAMETER(log_sd); PARAMETER_VECTOR(u, y.size()); RANDOM_EFFECT(u);
        Type nll = -sum(dnorm(u, mu, exp(log_sd), true));
        for (int i = 0; i < y.size(); i++)
          if (!branches || (w(i) > 0 && y(i) < 1e9)) nll -= w(i) * dnorm(y(i), u(i), Type(1), true);
        SIMULATE {
          for (int i = 0; redraws && i < y.size(); i++) u(i) = rnorm(mu, exp(log_sd));
          if (redraws) REPORT(u);
          y = rnorm(u, noise);
          REPORT(y);
        }
        Type scaled = weight * mu;
        REPORT(weight); ADREPORT(scaled);
        return nll;
    """)


def fit_of(model, **data):
    return tmbpy.fit(model, {"y": Y, "w": np.ones(40)} | data)


@pytest.fixture
def recordings(monkeypatch):
    made, record = [], tmbpy._core.Problem
    monkeypatch.setattr(tmbpy._core, "Problem", lambda *arguments: made.append(1) or record(*arguments))
    return made


@pytest.mark.parametrize("branches", [0, 1])
def test_leaving_out_by_weights_records_only_once(weighted, recordings, branches):
    fit = latest = fit_of(weighted, branches=branches)
    for i in range(4):
        w = np.arange(40) != i
        latest = (latest if i % 2 else fit).refit({"w": w})
        assert (latest.estimates["mu"], latest.estimates["scaled"]) == approx((Y[w].mean(), Y[w].sum()))
        assert (latest.report["weight"], latest.std_errors["mu"]) == approx((39, Y[w].std() / np.sqrt(39)), rel=1e-5)
    assert list(latest.estimates) == list(fit.estimates)
    assert branches or len(recordings) == 2

    fresh = fit_of(weighted, w=w)
    assert latest.joint_precision.toarray() == approx(fresh.joint_precision.toarray(), abs=1e-4)
    assert latest.profile("scaled").interval() == approx(fresh.profile("scaled").interval(), rel=1e-4)
    assert latest.refit({"y": Y + 1}).estimates["mu"] == approx(Y[w].mean() + 1)
    with pytest.raises(tmbpy.InputError, match="reads no data 'W'; did you mean 'w'"):
        fit.refit({"W": w})


@pytest.mark.parametrize("random", [None, []])
def test_an_objective_takes_new_data(weighted, recordings, random):
    objective = tmbpy.Objective(weighted, {"y": Y, "w": np.ones(40)}, random=random)
    for w in (np.linspace(0, 1, 40), np.linspace(2, 1, 40)):
        objective.update({"w": w})
    assert len(recordings) == 2
    fresh, par = tmbpy.Objective(weighted, {"y": Y, "w": w}, random=random), objective.par + 0.3
    for member in ("fn", "gr", "he"):
        assert getattr(objective, member)(par) == approx(getattr(fresh, member)(par), abs=1e-7)


@pytest.mark.parametrize("branches", [0, 1])
def test_the_bootstrap_fits_each_simulated_data_set(weighted, branches):
    fit = fit_of(weighted, branches=branches)
    sets = [fit.simulate(seed) for seed in range(5)]
    assert fit.bootstrap(sets).estimates["mu"] == approx([each["y"].mean() for each in sets])
    assert fit.refit(sets[0]).estimates["log_sd"] == approx(np.log(sets[0]["y"].var() - 1) / 2)


def test_the_bootstrap_finds_the_means_distribution(weighted, recordings):
    fit = fit_of(weighted)
    bootstrap = fit.bootstrap(300, seed=1)
    row, error = bootstrap.summary(0.9).loc["mu"], Y.std() / np.sqrt(40)
    assert (row["bias"], row["std_error"]) == approx((0, error), abs=0.15 * error)
    assert (row["lower"], row["upper"]) == approx(Y.mean() + 1.645 * error * np.array([-1, 1]), abs=0.4 * error)
    assert str(bootstrap).startswith("Bootstrap: 300 refits")
    assert len(recordings) == 3


def test_the_score_tells_a_simulation_from_the_wrong_model(weighted):
    check = fit_of(weighted).check_consistency()
    assert (check.ok, check.marginal.scores.shape, check.joint.scores.shape) == (True, (200, 2), (200, 2))
    wrong = fit_of(weighted, noise=1.5).check_consistency()
    assert not wrong.ok
    assert wrong.marginal.bias["log_sd"] > 0.05
    assert "simulates its random effects too" in str(fit_of(weighted, redraws=0, noise=2).check_consistency())


def test_a_template_that_simulates_nothing_is_refused(regression):
    with pytest.raises(tmbpy.InputError, match="nothing is simulated"):
        tmbpy.fit(regression, {"y": Y, "X": np.ones((40, 1))}).bootstrap()
