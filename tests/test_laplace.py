from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.optimize
import scipy.stats
from pytest import approx  # noqa: PT013

import cases
import tmbpy
from tmbpy.fitting.function import Function


@pytest.fixture(scope="module")
def mixed_model(template):
    """Crossed intercepts, a dense design and a random walk: Gaussian, with a closed form."""
    return template("""
        DATA_VECTOR(y); DATA_IVECTOR(g); DATA_MATRIX(Z); DATA_IVECTOR(t);
        PARAMETER(mu); PARAMETER_VECTOR(log_sd, 4);
        PARAMETER_VECTOR(a, 12); PARAMETER_VECTOR(b, Z.cols()); PARAMETER_VECTOR(walk, 15);
        vector<Type> sd = exp(log_sd), mean = mu + a(g) + Z * b + walk(t);
        Type nll = -sum(dnorm(a, Type(0), sd(1), true)) - sum(dnorm(b, Type(0), sd(2), true));
        for (int i = 0; i < 15; i++) nll -= dnorm(walk(i), i ? walk(i - 1) : Type(0), sd(3), true);
        return nll - sum(dnorm(y, mean, sd(0), true));
    """)


@pytest.mark.parametrize("seed", range(6))
def test_laplace_is_exact_for_gaussian_models(mixed_model, instruction_set, seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(3, 200)
    data = {"y": rng.normal(size=n), "g": rng.integers(12, size=n), "t": np.sort(rng.integers(15, size=n))}
    data["Z"] = rng.normal(size=(n, rng.integers(0, 14)))
    parts = [np.identity(n), np.equal.outer(data["g"], data["g"]), data["Z"] @ data["Z"].T]
    parts.append(np.minimum.outer(data["t"], data["t"]) + 1)
    par = rng.normal(0, 0.5, 5)
    scaled = [np.exp(2 * log_sd) * part for log_sd, part in zip(par[1:], parts, strict=True)]
    precision = np.linalg.inv(sum(scaled))
    score = precision @ (data["y"] - par[0])

    objective = tmbpy.Objective(mixed_model, data, random=["a", "b", "walk"])
    assert objective.fn(par) == approx(
        -scipy.stats.multivariate_normal(np.full(n, par[0]), sum(scaled)).logpdf(data["y"]), rel=1e-11
    )
    gradient = [-score.sum(), *(np.sum(precision * part) - score @ part @ score for part in scaled)]
    np.testing.assert_allclose(objective.gr(par), gradient, rtol=1e-8, atol=1e-9)
    assert objective.he(par)[0, 0] == approx(precision.sum(), rel=1e-7)


def test_the_gradient_is_that_of_the_value_for_a_model_that_is_not_gaussian(template, instruction_set):
    model = template("""
        DATA_VECTOR(y); PARAMETER_VECTOR(p, 3); PARAMETER_VECTOR(u, y.size()); RANDOM_EFFECT(u);
        Type nll = -dt(u(0), Type(5), true), level = 0;
        for (int i = 1; i < y.size(); i++) nll -= dnorm(u(i), tanh(p(0)) * u(i - 1), exp(p(1)), true);
        for (int i = 0; i < y.size(); i++) {
          level = level / 2 + u(i);
          nll -= dgamma(y(i), exp(p(2) + level / 3), Type(1), true);
        }
        return nll;
    """)
    objective = tmbpy.Objective(model, {"y": np.random.default_rng(1).gamma(2, size=40)})
    par = np.array([0.4, -0.5, 0.6])
    differences = [(objective.fn(par + step) - objective.fn(par - step)) / 2e-4 for step in 1e-4 * np.identity(3)]
    np.testing.assert_allclose(objective.gr(par), differences, rtol=1e-5)


def test_an_inner_problem_with_no_minimum_is_diagnosed_by_name(template):
    model = template("PARAMETER(t); PARAMETER(u); return 0.5 * t * u * u;")
    objective = tmbpy.Objective(model, {}, {"t": 2}, random=["u"])
    with pytest.warns(tmbpy.ConvergenceWarning, match="inner Hessian is not positive definite.* u$"):
        value, gradient = objective.fn([-1]), objective.gr([-1])
    assert not np.isfinite(value)
    assert gradient.shape == (1,)
    assert "not positive definite" in objective.diagnosis
    assert (objective.fn([2]), objective.gr([2])[0], objective.diagnosis) == (
        approx(-0.5723649429247001, rel=1e-10),
        approx(0.25, rel=1e-10),
        "",
    )
    with pytest.raises(tmbpy.StartError, match=r"inner Hessian is not positive definite.* u$"):
        tmbpy.fit(model, {}, {"t": -1}, random=["u"])


def test_the_optimiser_and_the_sampler_reject_points_with_no_inner_minimum(template, monkeypatch):
    model = template("""
        DATA_SCALAR(weight); PARAMETER(t, 50); PARAMETER(u); RANDOM_EFFECT(u);
        return 0.5 * t * u * u + weight * sqrt(0.01 + (t - 1) * (t - 1));
    """)
    tried, call = [], Function.__call__
    monkeypatch.setattr(Function, "__call__", lambda self, x: tried.append(x[0]) or call(self, x))
    (t,) = tmbpy.fit(model, {"weight": 100}).par
    assert min(tried) < 0
    assert 0.5 / t == approx(100 * (1 - t) / np.hypot(0.1, t - 1), rel=1e-5)
    with pytest.warns(tmbpy.ConvergenceWarning, match="diverged"):
        posterior = tmbpy.sample(model, {"weight": 1}, laplace=True, draws=100, seed=1)
    assert posterior.draws["t"].min() > 0


@pytest.mark.parametrize(
    ("second_term", "diagnosis"),
    [("Type(0)", "not positive definite"), ("exp(-u(1))", "no curvature"), ("pow(u(1) - 1, 4)", "no curvature")],
)
def test_an_effect_that_nothing_pins_down_is_named(template, second_term, diagnosis):
    model = template(f"PARAMETER_VECTOR(u, 2); RANDOM_EFFECT(u); return u(0) * u(0) + {second_term};")
    with pytest.warns(tmbpy.ConvergenceWarning, match=rf"{diagnosis}.* u\[1\]"):
        assert np.isnan(tmbpy.Objective(model, {}).fn())


def test_the_inner_search_leaves_a_maximum_and_crosses_negative_curvature(template):
    model = template(
        "PARAMETER(a, 4); PARAMETER_VECTOR(u); RANDOM_EFFECT(u); return ((u * u - a) * (u * u - a)).sum();"
    )
    objective = tmbpy.Objective(model, {}, {"u": [0, 0.01, -50]})
    assert objective.fn() == approx(1.5 * np.log(8 * 4 / (2 * np.pi)))


def test_one_subjects_long_step_does_not_strand_the_inner_search():
    """A full step takes one subject of these to where the Runge-Kutta scheme is unstable."""
    case = cases.make("ode", seed=3)
    assert np.isfinite(tmbpy.Objective(case.template, case.data, case.parameters, random=case.random).fn())


def test_a_branch_on_random_effects_is_followed_to_their_mode(template):
    model = template("""
        DATA_VECTOR(y); PARAMETER(a); PARAMETER_VECTOR(u, y.size()); RANDOM_EFFECT(u); Type nll = 0;
        for (int i = 0; i < y.size(); i++) {
          Type r = y(i) - u(i);
          nll += u(i) * u(i) / 2 * exp(a) + (abs(r) < 1 ? r * r / 2 : abs(r) - 0.5);
        }
        return nll;
    """)
    # Huber's loss: the first two modes are on its straight parts, and the last on its curved part.
    expected = (0.5 + 3.5) + (0.5 + 1.5) + (0.5625 + np.log(2) / 2) - 1.5 * np.log(2 * np.pi)
    assert tmbpy.Objective(model, {"y": [5, -3, 1.5]}).fn([0]) == approx(expected)


def test_results_do_not_depend_on_earlier_calls(two_levels):
    objective = tmbpy.Objective(two_levels, {"y": 1})
    expected = approx((1.515512123484645, -0.5), rel=1e-10)
    assert (objective.fn([0]), objective.gr([0])[0]) == expected
    assert objective.fn([1e6]) == approx((1e6 - 1) ** 2 / 4)
    with pytest.warns(tmbpy.ConvergenceWarning):
        assert np.isnan(objective.fn([np.nan]))
    assert (objective.fn([0]), objective.gr([0])[0]) == expected
    for mu in np.random.default_rng(1).standard_cauchy(5000):
        objective.gr([mu])
    assert (objective.fn([0]), objective.gr([0])[0]) == expected


def test_earlier_calls_do_not_choose_between_inner_modes(template):
    model = template("PARAMETER(mu); PARAMETER(u); return -dnorm(u, mu, 1, true) - dt((u - 5) / 0.1, 3, true);")
    objective = tmbpy.Objective(model, {}, random=["u"])
    before, near_the_other_mode, after = (objective.fn([mu]) for mu in (0, 5, 0))
    assert after == before > near_the_other_mode


def test_a_few_false_modes_are_found_among_many_true_ones(template):
    wells = template("""
        DATA_VECTOR(tilt); PARAMETER(a); PARAMETER_VECTOR(u); RANDOM_EFFECT(u);
        return a * a + sum(5 * pow(u * u - 1, 2) + tilt * u);
    """)
    rng = np.random.default_rng(1)
    tilt = rng.uniform(0.2, 2, 3000) * np.where(rng.random(3000) < 0.02, 1, -1)
    with pytest.warns(tmbpy.LaplaceWarning):
        fit = tmbpy.fit(wells, {"tilt": tilt}, {"u": np.full(3000, 0.2)})
    lowest = [min(np.roots([20, 0, -20, each]).real, key=lambda u, t=each: t * u) for each in tilt]
    np.testing.assert_allclose(fit.estimates["u"], lowest, rtol=1e-7)


def test_effects_at_an_inflection_do_not_hold_back_the_others(template):
    """With this many, some effect is always where its curvature vanishes."""
    model = template("""
        DATA_VECTOR(y); PARAMETER_VECTOR(u, y.size()); RANDOM_EFFECT(u);
        return sum(log(1 + pow(u - y, 2)));
    """)
    y = np.random.default_rng(1).normal(0, 10, 100_000)
    assert tmbpy.Objective(model, {"y": y}).fn([]) == approx(-len(y) / 2 * np.log(np.pi))


def test_a_fit_keeps_its_optimum_whatever_follows(two_levels):
    fit = tmbpy.fit(two_levels, {"y": 1})
    assert (fit.std_errors["u"][0], fit.profile("u", 0).interval()[1]) == approx((1, 2.959964), rel=1e-4)
    tmbpy.sample(fit, seed=1)
    assert (fit.report["mu"], fit.report["u"][0], fit.estimates["u"][0]) == approx((1, 1, 1))


def test_threads_can_share_an_objective(two_levels):
    y = np.random.default_rng(1).normal(size=2000)
    objective, points = tmbpy.Objective(two_levels, {"y": y}), np.linspace(-3, 3, 400)
    with ThreadPoolExecutor(4) as pool:
        gradients = list(pool.map(lambda mu: objective.gr([mu])[0], points))
    np.testing.assert_allclose(gradients, (points - y.mean()) * len(y) / 2, rtol=1e-9)


def test_an_objective_suits_scipys_own_optimisers(two_levels):
    objective = tmbpy.Objective(two_levels, {"y": [1, 2, 6]})
    assert objective.names == ["mu"]
    assert scipy.optimize.minimize(objective.fn, objective.par, jac=objective.gr).x == approx(3)
    with pytest.raises(tmbpy.InputError, match=r"par has shape \(2,\), but the model has 1 free"):
        objective.fn([1, 2])
