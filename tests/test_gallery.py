"""The gallery's models, on data from simulators that share no code with them."""

import itertools

import numpy as np
import pytest
import scipy.stats

import tmbpy

OBSERVED = {"hidden_markov": "y", "stock_assessment": "catches"}
NAMES = ["glmm", "beverton_holt", "spde_counts", "space_time", "hidden_markov", "stock_assessment"]


def simulated(name, **settings):
    return getattr(tmbpy.simulators, name)(seed=1, **settings)


def assert_recovered(fit, truth):
    assert fit.converged
    for name, value in truth.items():
        errors, spread = np.ravel(fit.estimates[name] - value), np.ravel(fit.std_errors[name])
        scores = errors / np.maximum(spread, 1e-9)
        assert abs(scores).max() < (3 if scores.size < 10 else 4.5), name
        # The standard errors are small enough for that to mean something.
        assert np.mean(spread) < 0.5 * np.sqrt(np.mean(np.square(value))) + 0.1, name


@pytest.mark.parametrize("name", NAMES)
def test_a_model_recovers_the_truth(name):
    data = simulated(name)
    fit = tmbpy.fit(name, data)
    assert_recovered(fit, data["truth"])

    drawn = fit.simulate(seed=1)
    again = {key: drawn[key] for key in ("count", "y", "catches", "survey") if key in drawn}
    assert again
    assert not any(np.array_equal(value, data[key]) for key, value in again.items())
    assert_recovered(tmbpy.fit(name, data | again), {key: fit.estimates[key] for key in data["truth"]})


@pytest.mark.parametrize("name", ["beverton_holt", "space_time", "hidden_markov", "stock_assessment"])
def test_observations_may_be_missing(name):
    data, key = simulated(name), OBSERVED.get(name, "count")
    data[key].flat[::7] = np.nan
    fit = tmbpy.fit(name, data)
    assert_recovered(fit, data["truth"])
    np.testing.assert_array_equal(np.isnan(fit.simulate(seed=1)[key]), np.isnan(data[key]))


def test_the_population_model_s_residuals_are_standard_normal():
    fit = tmbpy.fit("beverton_holt", simulated("beverton_holt", years=60, K=30))
    residuals = fit.residuals("count", "keep", conditional=[0]).values
    assert scipy.stats.kstest(residuals[1:], "norm").pvalue > 0.05


def test_the_forward_algorithm_sums_over_every_path():
    y = np.array([0.3, -1, np.nan, 2.5, 400, 0.7])
    obj = tmbpy.Objective("hidden_markov", {"y": y})
    transition = np.array([[0.8, 0.2], [0.4, 0.6]])
    densities = np.nan_to_num(scipy.stats.norm.logpdf(y[:, None], [-0.5, 1.5], [1, 2]))
    paths = [
        np.log([2 / 3, 1 / 3][path[0]] * transition[path[:-1], path[1:]].prod()) + densities[range(6), path].sum()
        for path in itertools.product(range(2), repeat=6)
    ]
    assert obj.fn(np.r_[-0.5, np.log([2, 1, 2, 1 / 4, 2 / 3])]) == pytest.approx(-np.logaddexp.reduce(paths), rel=1e-12)


@pytest.mark.filterwarnings("ignore::tmbpy.ConvergenceWarning")  # the chains are short
def test_each_engine_samples_a_model_with_list_and_sparse_data(engine):
    fit = tmbpy.fit("spde_counts", simulated("spde_counts", sites=200, nodes=7, range=0.6))
    posterior = tmbpy.sample(fit, laplace=True, chains=2, draws=600, warmup=150, cores=2, seed=1, engine=engine)
    slope = posterior.draws["beta"][..., 1]
    assert slope.mean() == pytest.approx(fit.estimates["beta"][1], abs=0.25 * slope.std())
    assert slope.std() == pytest.approx(fit.std_errors["beta"][1], rel=0.15)
