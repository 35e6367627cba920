"""Both engines draw from the right posterior."""

import os
import signal
import threading
import time
import warnings

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import calibration
import exact_posteriors
import tmbpy

CASES = exact_posteriors.cases()
both_modes = pytest.mark.parametrize("laplace", [False, True], ids=["full", "laplace"])
allow_trouble = pytest.mark.filterwarnings("ignore::tmbpy.ConvergenceWarning")


def assert_moments(posterior, name, mean, sd):
    errors = exact_posteriors.Case("", {}, {}, {name: {"mean": mean, "sd": sd}}).errors(posterior)
    assert np.abs(list(errors.values())).max() < 4, errors


@pytest.mark.parametrize("metric", ["auto", "diag"])
def test_the_target_is_the_templates(template, engine, metric):
    model = template("PARAMETER(a); PARAMETER(b); return -dnorm(a, 50, 2, true) - dnorm(b, -3, 0.1, true);")
    posterior = tmbpy.sample(model, {}, seed=1, engine=engine, metric=metric)
    assert_moments(posterior, "a", 50, 2)
    assert_moments(posterior, "b", -3, 0.1)


def test_a_sampler_with_another_density_is_caught(two_levels, engine, monkeypatch):
    extend = tmbpy.sampling.trace.Trace.extend

    def with_placeholder(self, chain, points, statistics):
        extend(self, chain, points, statistics | {"lp": -0.5 * np.square(points).sum(axis=0)})

    monkeypatch.setattr(tmbpy.sampling.trace.Trace, "extend", with_placeholder)
    with pytest.raises(tmbpy.TmbpyError, match="the sampler had a log density of"):
        tmbpy.sample(two_levels, {"y": 1}, seed=1, engine=engine)


@allow_trouble
def test_bounds_bring_their_jacobian_to_sampling_and_not_to_fitting(template, engine):
    model = template("""
        PARAMETER(p, 0.5); PARAMETER(m); PARAMETER(above); PARAMETER(below);
        return -dbeta(p, 3, 7, true) - dnorm(m, 0, 1, true)
               - dgamma(above - 2, 3, 1, true) - dgamma(5 - below, 3, 1, true);
    """)
    arguments = {"parameters": {"above": 3}, "bounds": {"p": (0, 1), "above": (2, None), "below": (None, 5)}}
    posterior = tmbpy.sample(model, {}, **arguments, seed=1, engine=engine)
    for name, moments in {"p": (0.3, 0.1381698559), "m": (0, 1), "above": (5, 3**0.5), "below": (2, 3**0.5)}.items():
        assert_moments(posterior, name, *moments)
    assert tmbpy.fit(model, {}, **arguments).par == approx([0.25, 0, 4, 3], abs=1e-6)


@allow_trouble
def test_random_effects_may_be_bounded(two_levels):
    posterior = tmbpy.sample(two_levels, {"y": 0}, map={"mu": -1}, bounds={"u": (0, None)}, seed=1)
    assert_moments(posterior, "total", np.pi**-0.5, np.sqrt(0.5 - 1 / np.pi))


@both_modes
def test_chains_differ_and_do_not_depend_on_the_cores(two_levels, engine, laplace):
    runs = [
        tmbpy.sample(two_levels, {"y": 1}, laplace=laplace, seed=3, cores=n, engine=engine, draws=2000)
        for n in (1, 4, 4)
    ]
    for run in runs[1:]:
        np.testing.assert_equal(run.draws, runs[0].draws)
    assert len(set(runs[0].draws["mu"][:, 0])) == 4
    assert_moments(runs[0], "mu", 1, 2**0.5)
    assert_moments(runs[0], "total", 1, 1)


@both_modes
def test_draws_do_not_depend_on_where_the_turns_end(laplace, monkeypatch):
    def run():
        with warnings.catch_warnings(action="ignore"):
            return CASES["selection prior2"].sample(laplace=laplace, draws=30, warmup=30, seed=1).draws

    whole = run()
    monkeypatch.setattr(tmbpy.sampling.native, "_TURN_SECONDS", 0)
    np.testing.assert_equal(run(), whole)


@allow_trouble
@both_modes
@pytest.mark.parametrize("name", ["schools P-1", "schools P-8", "model2 P-7", "selection prior1", "selection prior2"])
def test_posteriors_equal_the_exact_ones(name, laplace, engine):
    errors = CASES[name].errors(CASES[name].sample(laplace=laplace, engine=engine, draws=2000, seed=1))
    assert np.abs(list(errors.values())).max() < exact_posteriors.LIMIT, errors


@both_modes
def test_the_truths_ranks_are_uniform(laplace):
    # Not the first data sets: by chance, their ranks of log_tau are uneven under the exact posterior too.
    assert min(calibration.uniformity(range(1000, 1400), laplace).values()) > 1e-3


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("random", [["x"], []], ids=["marked", "unmarked"])
def test_neals_funnel_is_right_or_flagged(template, random, seed):
    model = template(
        "PARAMETER(v); PARAMETER_VECTOR(x, 9); return -dnorm(v, 0, 3, true) - sum(dnorm(x, 0, exp(v / 2), true));"
    )
    if random:
        assert_moments(tmbpy.sample(model, {}, random=random, seed=seed), "v", 0, 3)
    else:
        with pytest.warns(tmbpy.ConvergenceWarning):
            assert "TROUBLE" in str(tmbpy.sample(model, {}, seed=seed)).splitlines()[0]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("random", [["u"], []], ids=["marked", "unmarked"])
def test_centred_schools_are_right_or_flagged(random, seed):
    case = CASES["schools P-6"]
    with warnings.catch_warnings(record=True, action="always") as caught:
        posterior = tmbpy.sample(case.model, case.data | {"centred": 1}, priors=case.priors, random=random, seed=seed)
    assert bool(caught) == bool(posterior.trouble)
    assert caught or np.abs(list(case.errors(posterior).values())).max() < 4


def test_laplace_weights_say_whether_the_approximation_holds(two_levels, template):
    exact = tmbpy.sample(two_levels, {"y": [1, 2]}, laplace=True, seed=1)
    assert exact.pareto_k == 0
    np.testing.assert_allclose(exact.weights, 1 / 4000, rtol=1e-9)

    model = template("""
        DATA_INTEGER(n); DATA_SCALAR(shape); PARAMETER(mu); PARAMETER_VECTOR(u, n); RANDOM_EFFECT(u);
        return mu * mu / 2 + (exp(u) - shape * u).sum();
    """)
    mild = tmbpy.sample(model, {"n": 1, "shape": 10}, laplace=True, draws=10_000, seed=1)
    assert np.sum(mild.weights * mild.draws["u"][..., 0]) == approx(2.251752589, abs=0.01)  # digamma(10), not log(10)
    with pytest.warns(tmbpy.ConvergenceWarning, match="far from Gaussian"):
        tmbpy.sample(model, {"n": 30, "shape": 0.5}, laplace=True, seed=1)


@allow_trouble
def test_given_starts_are_used_and_separate_modes_are_noticed(template, engine):
    model = template("PARAMETER(a); return 5 * pow(a * a - 9, 2);")
    posterior = tmbpy.sample(model, {}, chains=2, init=[{"a": -3}, {"a": 3}], seed=1, engine=engine)
    assert posterior.draws["a"].mean(axis=1) == approx([-3, 3], abs=0.05)
    assert "the chains disagree about a" in " ".join(posterior.trouble)


def test_a_failure_inside_the_template_stops_the_run(template, engine):
    model = template('PARAMETER(a); if (a > 3) Rf_error("too far"); return a * a / 2;')
    with pytest.raises(tmbpy.TmbpyError, match="too far"):
        tmbpy.sample(model, {}, seed=1, init={"a": 0}, engine=engine)


@allow_trouble
def test_thinning_keeps_every_nth_draw_and_every_divergence(template, engine):
    model = template("PARAMETER(a, 1); return a - log(a);")  # undefined below zero
    whole, thinned = (tmbpy.sample(model, {}, draws=n, thin=600 // n, seed=1, engine=engine) for n in (600, 200))
    np.testing.assert_equal(thinned.draws["a"], whole.draws["a"][:, 2::3])
    assert thinned.divergences == whole.sample_stats["diverging"].reshape(-1, 3).any(axis=1).sum() > 0
    assert "bounds and priors" in thinned.trouble[0]  # there is nothing for laplace=True to integrate out


def test_ctrl_c_returns_the_draws_so_far(two_levels, monkeypatch, interruptible):
    extend, sent = tmbpy.sampling.trace.Trace.extend, threading.Lock()

    def interrupt_once_all_have_draws(self, *arguments):
        extend(self, *arguments)
        if min(self.lengths) > 50 and sent.acquire(blocking=False):
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(0.2)

    monkeypatch.setattr(tmbpy.sampling.trace.Trace, "extend", interrupt_once_all_have_draws)
    with pytest.warns(tmbpy.ConvergenceWarning, match=r"interrupted after \d+ of 100000 draws"):
        posterior = tmbpy.sample(two_levels, {"y": [1, 3]}, draws=100_000, thin=100, cores=1, seed=1)
    assert posterior.interrupted
    assert_moments(posterior, "mu", 2, 1)


def test_progress_is_shown_on_request(two_levels, capsys):
    tmbpy.sample(two_levels, {"y": 1}, seed=1)
    assert capsys.readouterr().err == ""
    tmbpy.sample(two_levels, {"y": 1}, seed=1, warmup=500, progress=True)
    assert "6000/6000" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"chains": 0}, "chains must be a whole number of at least 1"),
        ({"draws": 10.5}, "draws must be a whole number"),
        ({"target_accept": 1}, "target_accept must lie between 0 and 1"),
        ({"engine": "jags"}, "engine must be 'native' or 'stan'"),
        ({"init": [{}]}, "init has 1 starts, but there are 4 chains"),
        ({"init": {"nu": 0}}, "init names 'nu'"),
        ({"init": {"u": [1, 2]}}, r"init\['u'\] has shape \(2,\)"),
        ({"init": {"mu": 5}, "bounds": {"mu": (0, 1)}}, "strictly inside its bounds"),
        ({"laplace": True, "map": {"mu": -1}}, "nothing to sample"),
    ],
)
def test_bad_settings_are_refused(two_levels, options, message):
    with pytest.raises(tmbpy.InputError, match=message):
        tmbpy.sample(two_levels, {"y": 1}, **options)


def test_a_missing_cmdstan_is_explained(two_levels, monkeypatch, tmp_path):
    monkeypatch.setenv("CMDSTAN", str(tmp_path / "nowhere"))
    with pytest.raises(tmbpy.TmbpyError, match=r"needs CmdStan.*conda-forge"):
        tmbpy.sample(two_levels, {"y": 1}, engine="stan")


@pytest.mark.parametrize("name", ["model2 P-2", "model2 P-14"])
def test_a_deep_funnel_is_sampled_through_the_exact_map(name):
    """The neck lies on a low shelf. Chains under the cheaper map miss it, and often without diverging."""
    posterior = CASES[name].sample(draws=5000, seed=1)
    assert np.abs(list(CASES[name].errors(posterior).values())).max() < exact_posteriors.LIMIT
    assert posterior.draws["log_tau"].min() < -2.5


@allow_trouble
@pytest.mark.parametrize("wall", [False, True])
def test_chains_that_diverge_begin_again_under_the_exact_map(template, monkeypatch, wall):
    model = template("""
        DATA_SCALAR(edge); PARAMETER(a); PARAMETER(u); RANDOM_EFFECT(u);
        return a * a / 2 - dnorm(u, a, Type(1), true) + 1e-9 * sqrt(edge - a);
    """)
    maps, attempt = [], tmbpy.sampling.native._attempt
    monkeypatch.setattr("tmbpy.sampling.native._attempt", lambda *given: maps.append(given[4]) or attempt(*given))
    tmbpy.sample(model, {"edge": 1 if wall else 100}, draws=200, seed=1)
    assert len(set(map(id, maps))) == len(maps) == 1 + wall


def test_the_exact_map_has_exact_gradients(template):
    """With any error in them, the energy would drift however small the steps."""
    model = template("""
        DATA_VECTOR(y); PARAMETER_VECTOR(p, 3); PARAMETER_VECTOR(u, y.size()); RANDOM_EFFECT(u);
        Type nll = -sum(dnorm(p, 0, 0.5, true)) - sum(dpois(y, exp(p(0) + u), true));
        for (int i = 0; i < y.size(); i++) nll -= dnorm(u(i), i ? tanh(p(1)) * u(i - 1) : 0, exp(p(2)), true);
        return nll;
    """)
    problem = tmbpy.problem.Problem(tmbpy.inputs.Inputs.of(model, {"y": [0, 3, 1, 9, 4, 2]}), {})
    target = tmbpy.sampling.target.Target(problem, laplace=False)
    options = tmbpy._core.ChainOptions(300, 100, 1, 10, 0.999, True, 0)
    for whitening in target.whitenings:
        chains = [tmbpy._core.Chain(target.objective, whitening, target.mode, options, [seed]) for seed in range(10)]
        # Adaptation settles on steps that differ threefold, and only small ones can show the drift.
        statistics = min((chain.advance(60)[1] for chain in chains), key=lambda run: run["step_size"][0])
        assert statistics["acceptance_rate"].mean() > 0.995
        assert statistics["step_size"][0] > 0.03


@allow_trouble
@pytest.mark.parametrize("metric", ["auto", "diag"])
def test_no_chain_starts_beyond_the_wall_of_a_plateau(metric):
    """Under this prior the curvature at the mode suggests starts such as tau = 1e10, where a chain sticks."""
    data, priors = tmbpy.simulators.eight_schools(seed=1), CASES["schools P-2"].priors
    options = {"priors": priors, "metric": metric, "chains": 60, "warmup": 250, "draws": 20, "seed": 1}
    assert tmbpy.sample("eight_schools", data, **options).draws["tau"].max() < 100
