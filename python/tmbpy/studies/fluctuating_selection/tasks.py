"""The design of Cao and Tufto (2021), and what is done with one data set."""

import itertools
import math
import time
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

import tmbpy
from tmbpy.priors import HalfCauchy, Normal

Row = dict[str, Any]

#: By the paper's number: years, and mean broods a year.
SETTINGS = {1: (25, 50), 2: (25, 100), 3: (50, 25), 4: (50, 100)}
#: All but phi_theta, which varies.
TRUTH = {"mu_alpha": 2, "mu_theta": 20, "mu_omega": 3.5, "log_sigma_theta": math.log(20)}
PARAMETERS = ["mu_alpha", "mu_theta", "mu_omega", "phi_theta", "log_sigma_theta"]
VAR_PARAMETERS = [*PARAMETERS[:3], "phi_alpha", "phi_theta", "log_sigma_alpha", "log_sigma_theta", "rho"]
#: For log_sigma_theta.
PRIORS = {"Prior1": HalfCauchy(10, on="exp"), "Prior2": Normal(1, 0.5)}
MODES = ("full", "Laplace")
STATES = ("alpha", "theta", "omega")


def simulated(
    rng: np.random.Generator,
    setting: int,
    phi: float,
    *,
    sampler: Mapping[str, Any],
    modes: Sequence[str] = MODES,
    keep_draws: bool = False,
) -> list[Row]:
    """Simulates one data set. A row for its maximum likelihood fit, and one for each prior in each mode."""
    mu, sigma = [TRUTH[f"mu_{state}"] for state in STATES], math.exp(TRUTH["log_sigma_theta"])
    data = tmbpy.simulators.fluctuating_selection(*SETTINGS[setting], mu=mu, phi_theta=phi, sigma_theta=sigma, seed=rng)
    model = tmbpy.compile("fluctuating_selection")
    return [_maximise(model, data, PARAMETERS)] + [
        _sample(rng, model, data, PARAMETERS, prior, mode, sampler, keep_draws)
        for mode, prior in itertools.product(modes, PRIORS)
    ]


def candidate(
    rng: np.random.Generator, varying: str, autocorrelated: bool, correlated: bool, *, data: pd.DataFrame
) -> Row:
    """Fits the VAR(1) model in which the states named in `varying` vary."""
    on = set(varying.split()) & set(STATES)
    pairs = {"atanh_r": "alpha theta", "atanh_r_alpha_omega": "alpha omega", "atanh_r_theta_omega": "theta omega"}
    zeros = [name for name, pair in pairs.items() if not correlated and on >= set(pair.split())]
    zeros += [f"atanh_phi_{state}" for state in on if not autocorrelated]
    inputs = {**data, **{f"vary_{state}": state in on for state in STATES}}
    return _maximise(tmbpy.compile("fluctuating_selection_var"), inputs, VAR_PARAMETERS, dict.fromkeys(zeros, -1))


def case_study(
    rng: np.random.Generator, prior: str, nuts: str, *, data: pd.DataFrame, sampler: Mapping[str, Any]
) -> Row:
    """Samples the paper's chosen model, in which alpha and theta vary."""
    return _sample(rng, tmbpy.compile("fluctuating_selection_var"), data, VAR_PARAMETERS, prior, nuts, sampler, True)


def _maximise(model: tmbpy.Model, data: Any, names: Sequence[str], held: Mapping[str, int] | None = None) -> Row:
    row: Row = {"method": "MLE", "mode": "MLE"}
    began = time.process_time()
    try:
        with warnings.catch_warnings(action="ignore", category=tmbpy.ConvergenceWarning):  # the row has the verdict
            fit = tmbpy.fit(model, data, map=held)
    except tmbpy.StartError as error:
        return row | {"failure": str(error)}
    row |= {"cpu_seconds": time.process_time() - began, "failure": None, "trouble": fit.diagnosis}
    row |= {"nll": fit.nll, "aic": fit.aic, "parameters": len(fit.par)}
    for name in names:
        if name in fit.estimates:
            row |= {name: fit.estimates[name], f"{name}_sd": fit.std_errors[name]}
    return row


def _sample(
    rng: np.random.Generator,
    model: tmbpy.Model,
    data: Any,
    names: Sequence[str],
    prior: str,
    mode: str,
    sampler: Mapping[str, Any],
    keep_draws: bool,
) -> Row:
    row: Row = {"method": prior, "mode": mode}
    options = {"priors": {"log_sigma_theta": PRIORS[prior]}, "seed": rng.integers(2**63), **sampler}
    began = time.process_time()
    try:
        with warnings.catch_warnings(action="ignore", category=tmbpy.ConvergenceWarning):
            posterior = tmbpy.sample(model, data, laplace=mode == "Laplace", cores=1, progress=False, **options)
    except tmbpy.TmbpyError as error:  # such as an inner problem with two modes; the other fits still count
        return row | {"failure": str(error), "cpu_seconds": time.process_time() - began}
    row |= {"cpu_seconds": time.process_time() - began, "failure": None, "trouble": "; ".join(posterior.trouble)}
    summary = posterior.summary().loc[list(names)]
    row |= {
        "divergences": posterior.divergences,
        "min_ess": summary["ess_bulk"].min(),
        "max_r_hat": summary["r_hat"].max(),
        "pareto_k": posterior.pareto_k,
        # After warm-up. The transitions that were thinned away are taken to be as long as those that were kept.
        "gradients": posterior.sample_stats["n_steps"].sum() * sampler.get("thin", 1),
    }
    for name in names:
        for suffix, column in {"": "mean", "_sd": "sd", "_mcse": "mcse_mean", "_ess_tail": "ess_tail"}.items():
            row[name + suffix] = summary.loc[name, column]
        if keep_draws:
            row[f"{name}_draws"] = posterior.draws[name].ravel().round(6)
    return row
