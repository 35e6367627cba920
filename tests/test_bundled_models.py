import itertools

import numpy as np
import pytest
import scipy.stats

import tmbpy
from exact_posteriors import reference
from tmbpy.studies.fluctuating_selection import Broods

ORACLE = reference("fluctuating_selection_oracle").set_index(["data", "method", "quantity"]).sort_index()
SIMULATED = reference("fluctuating_selection_simulated")


@pytest.mark.parametrize(
    ("model", "name", "switches"),
    [
        ("fluctuating_selection", "simulated", {}),
        ("fluctuating_selection_var", "simulated", {"vary_alpha": False}),
        ("fluctuating_selection_var", "var1", {}),
    ],
)
def test_fits_equal_the_oracles(model, name, switches):
    fit = tmbpy.fit(model, {**(Broods.read().table if name == "var1" else SIMULATED), **switches})
    expected = ORACLE.loc[name, "mle"]
    assert fit.nll == pytest.approx(expected.loc["nll_laplace", "value"], abs=1e-5)
    for quantity, row in expected.drop(["nll_laplace", "nll_exact"]).iterrows():
        assert fit.estimates[quantity] == pytest.approx(row["value"], abs=1e-3 * row["se_or_sd"])
        assert fit.std_errors[quantity] == pytest.approx(row["se_or_sd"], rel=1e-3)


def test_the_start_values_avoid_the_false_mode():
    data = reference("fluctuating_selection_two_modes")
    truth = [2, 20, 3.5, np.arctanh(0.4), np.log(20)]
    expected = ORACLE.loc[("two_modes", "at_truth", "nll_laplace"), "value"]
    assert tmbpy.Objective("fluctuating_selection", data).fn(truth) == pytest.approx(expected, abs=1e-5)
    assert tmbpy.fit("fluctuating_selection", data).nll < expected


@pytest.mark.parametrize("model", ["fluctuating_selection", "fluctuating_selection_var"])
def test_a_fit_from_poor_start_values_leaves_the_false_mode(model):
    data = {**reference("fluctuating_selection_two_modes"), "vary_alpha": 0}
    start = {"mu_alpha": 2, "mu_theta": 20, "mu_omega": 3.5, "log_sigma_theta": np.log(20), "x_theta": 0}
    assert tmbpy.Objective(model, data, start).fn() > 3020
    assert tmbpy.fit(model, data, start).nll == pytest.approx(tmbpy.fit(model, data).nll, abs=1e-6)


def test_years_may_have_any_numbering_and_order():
    shuffled = SIMULATED.assign(year=SIMULATED["year"] + 1954.0).sample(frac=1, random_state=1)
    fit = tmbpy.fit("fluctuating_selection", shuffled)
    assert fit.nll == pytest.approx(2803.207919, abs=1e-5)
    assert list(fit.report["years"]) == list(range(1955, 2005))


def test_a_year_without_broods_keeps_its_place():
    fit = tmbpy.fit("fluctuating_selection", SIMULATED[SIMULATED["year"] != 20])
    x, phi = fit.estimates["x_theta"], fit.estimates["phi_theta"]
    assert x[19] == pytest.approx(phi * (x[18] + x[20]) / (1 + phi**2))


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("laying_date", np.nan, r"laying_date\[7\] is nan"),
        ("fledglings", -1, r"fledglings\[7\] is -1"),
        ("year", 19990401, "must count whole years"),
    ],
)
def test_a_bad_record_is_named(column, value, message):
    with pytest.raises(tmbpy.TemplateError, match=message):
        tmbpy.fit(
            "fluctuating_selection", SIMULATED.assign(**{column: SIMULATED[column].mask(SIMULATED.index == 7, value)})
        )


@pytest.mark.parametrize("switches", list(itertools.product([0, 1], repeat=3)))
def test_each_choice_of_states_recovers_the_simulated_truth(switches):
    names = ["alpha", "theta", "omega"]
    mu, phi, sigma, rho = (2, 18, 3.5), (0.3, 0.5, -0.2), (0.2, 10, 0.15), (-0.5, 0.3, 0.2)
    truth = dict(zip(["rho", "rho_alpha_omega", "rho_theta_omega"], rho, strict=True))
    for prefix, values in {"mu": mu, "phi": phi, "sigma": sigma}.items():
        truth |= {f"{prefix}_{name}": value for name, value in zip(names, values, strict=True)}
    flags, fits = {f"vary_{name}": on for name, on in zip(names, switches, strict=True)}, []
    for seed in range(6):
        frame = tmbpy.simulators.fluctuating_selection_var(
            150, 60, mu=mu, phi=phi, sigma=np.multiply(sigma, switches), rho=rho, seed=seed
        )
        fits.append(tmbpy.fit("fluctuating_selection_var", {**frame, **flags}))
    estimated = truth.keys() & fits[0].estimates
    assert len(estimated) == len(fits[0].par) == 3 + 2 * sum(switches) + sum(switches) * (sum(switches) - 1) // 2
    for name in estimated:
        bias = np.mean([fit.estimates[name] for fit in fits]) - truth[name]
        assert abs(bias) < 3.5 * np.mean([fit.std_errors[name] for fit in fits]) / np.sqrt(len(fits)), name


def test_the_var_models_prior_is_the_papers():
    """The priors are stated for phi, sigma and the stationary correlations, so the rest is one Jacobian."""
    data = {**SIMULATED, "vary_omega": 1}
    problem = tmbpy.problem.Problem(tmbpy.inputs.Inputs.of("fluctuating_selection_var", data), {})
    names = [f"{kind}_{state}" for kind in ("mu", "phi", "sigma") for state in ("alpha", "theta", "omega")]
    names += ["rho", "rho_alpha_omega", "rho_theta_omega"]
    rows, gaps = [problem.labels.index(name) for name in names], []
    for seed in range(3):
        point = np.random.default_rng(seed).normal(0, 0.7, len(problem.native.start))
        linear = tmbpy._core.linearise(problem.native, point, None)
        mu, phi, sigma, _ = linear.values[rows].reshape(4, 3)
        stated = scipy.stats.norm(0, 100).logpdf(mu).sum() + scipy.stats.norm(0, 0.5).logpdf(phi).sum()
        stated += scipy.stats.halfcauchy(0, 10).logpdf(sigma[::2]).sum() + scipy.stats.lognorm(0.5, 0, np.e).logpdf(
            sigma[1]
        )
        gaps.append(
            problem.native.log_prior(point) - stated - np.linalg.slogdet(linear.slopes[rows][:, problem.fixed])[1]
        )
    np.testing.assert_allclose(gaps, 0, atol=1e-10)


def test_a_fit_that_ends_on_a_spurious_spike_is_returned_with_its_verdict():
    """Without a varying height, a year's optimum and width trade off until two inner modes merge."""
    with pytest.warns(tmbpy.ConvergenceWarning):
        fit = tmbpy.fit("fluctuating_selection_var", {**Broods.read().table, "vary_alpha": 0, "vary_omega": 1})
    assert not fit.converged
