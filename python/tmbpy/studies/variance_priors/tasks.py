"""The design of Brehm et al. (2021), and what is done with one data set."""

import time
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

import tmbpy
from tmbpy.priors import HalfStudentT, InverseGamma

Row = dict[str, Any]

MODELS = {1: "eight_schools", 2: "random_intercepts", 3: "multiple_outcomes"}
#: By model. In Model 3, `tau` is tau_b.
SCENARIOS = {
    1: {"model": [1], "n": [8], "tau": [0.4, 2, 10]},
    2: {"model": [2], "n": [10, 30], "tau": [0.1, 1, 10]},
    3: {"model": [3], "n": [700], "tau": [0.04, 0.16]},
}
BETA1, TAU_R = 0.2, 0.7**0.5
PRIORS = range(1, 15)


def priors(tau: float) -> dict[int, InverseGamma | HalfStudentT]:
    """The 14 priors by number, for the log of an sd whose true value is `tau`. From P-5 on they come in pairs."""
    found: list[InverseGamma | HalfStudentT] = [
        InverseGamma(1, 1, on="exp_square"),
        InverseGamma(0.001, 0.001, on="exp_square"),
    ]
    found += [HalfStudentT(1, 1.2 * tau, on="exp"), HalfStudentT(4, 1, on="exp")]
    for df, scale in (1, tau), (4, tau), (10, tau), (4, 1.5 * tau), (4, tau / 1.5):
        found += [InverseGamma(df / 2, df * scale**2 / 2, on="exp_square"), HalfStudentT(df, scale, on="exp")]
    return dict(zip(PRIORS, found, strict=True))


def simulate(rng: np.random.Generator, model: int, n: int, tau: float) -> pd.DataFrame:
    if model == 1:
        schools = tmbpy.simulators.eight_schools(tau, seed=rng)
        return schools.assign(y=schools["y"] - schools["y"].mean())
    if model == 2:
        return tmbpy.simulators.random_intercepts(n, tau, beta=(0, BETA1), seed=rng)
    return tmbpy.simulators.multiple_outcomes(n, tau_b=tau, tau_r=TAU_R, beta=(0, BETA1), seed=rng)


def posteriors(
    rng: np.random.Generator,
    model: int,
    n: int,
    tau: float,
    *,
    sampler: Mapping[str, Any],
    chosen: Sequence[int] = PRIORS,
) -> list[Row]:
    """Simulates one data set and samples it under each chosen prior. A row for each prior and parameter."""
    data, template = simulate(rng, model, n, tau), tmbpy.compile(MODELS[model])
    scales = {"tau_b": tau, "tau_r": TAU_R} if model == 3 else {"tau": tau}
    truths = scales | ({"beta[1]": BETA1} if model > 1 else {})
    seeds, rows = rng.integers(2**63, size=len(PRIORS)), []
    for number in chosen:
        stated = {f"log_{name}": priors(truth)[number] for name, truth in scales.items()}
        began = time.process_time()
        with warnings.catch_warnings(action="ignore", category=tmbpy.ConvergenceWarning):  # the rows have diagnostics
            posterior = tmbpy.sample(
                template, data, priors=stated, seed=seeds[number - 1], cores=1, progress=False, **sampler
            )
        summary = posterior.summary()
        run = {"prior": number, "divergences": posterior.divergences, "cpu_seconds": time.process_time() - began}
        for name, draws in posterior.elements(truths).items():
            rows.append(run | {"parameter": name, "truth": truths[name]} | _estimates(summary.loc[name], draws))
    return rows


def _estimates(summary: Any, draws: np.ndarray) -> Row:
    lengths = np.diff(np.quantile(draws, [0.025, 0.975], axis=1), axis=0)  # of each chain's own interval
    return {
        "estimate": summary["mean"],
        "lower": summary["2.5%"],
        "upper": summary["97.5%"],
        "estimate_mcmc_error": summary["mcse_mean"],
        "length_mcmc_error": lengths.std(ddof=1) / np.sqrt(lengths.size),
        "ess": summary["ess_bulk"],
        "r_hat": summary["r_hat"],
    }


def reml(rng: np.random.Generator, model: int, n: int, tau: float) -> Row:
    """Model 2 by REML, which is maximum likelihood with the coefficients integrated out."""
    data, template = simulate(rng, model, n, tau), tmbpy.compile(MODELS[model])
    began = time.process_time()
    # Non-centred, tau can be held at zero. The search on log(tau) only approaches that, so it is tried by itself.
    inputs, random = {**data, "centred": 0}, ["beta", "a"]
    with warnings.catch_warnings(action="ignore", category=tmbpy.ConvergenceWarning):
        free = tmbpy.fit(template, inputs, random=random)
    zero = tmbpy.fit(template, inputs, {"log_tau": -50}, random=random, map={"log_tau": -1})
    at_zero = zero.nll <= free.nll + 1e-9
    best = zero if at_zero else free
    # Just above zero the likelihood is too flat for a standard error, and so for `converged`, but the estimate stands.
    if not (best.converged or np.abs(best.gradient).max() < 1e-5):
        raise tmbpy.TmbpyError(f"REML has not converged: {best.diagnosis}")
    return {"estimate": 0.0 if at_zero else free.estimates["tau"], "cpu_seconds": time.process_time() - began}
