"""The paper's tables, from a row for each data set, prior and parameter."""

import numpy as np
import pandas as pd
from scipy import stats

import tmbpy

from . import tasks

SCENARIO = ["model", "n", "tau"]
CELL = [*SCENARIO, "parameter", "prior"]
MEASURES = ["bias", "rmse", "coverage", "length"]


def performance(rows: pd.DataFrame) -> pd.DataFrame:
    table = tmbpy.simulation.performance(rows, [*CELL, "truth"]).drop(columns="missing")
    table.insert(
        len(CELL), "distribution", list(map(_distribution, table["parameter"], table["prior"], table["truth"]))
    )
    return table.assign(relative_bias=table["bias"] / table["truth"]).sort_values(CELL, ignore_index=True)


def _distribution(parameter: str, number: int, truth: float) -> str:
    if not parameter.startswith("tau"):
        return ""
    prior = tasks.priors(truth)[number]
    if isinstance(prior, tmbpy.priors.InverseGamma):
        return f"IG({prior.shape:.3g}, {prior.scale:.3g})"
    return f"HT({prior.df:.3g}, {prior.scale:.3g})"


def diagnostics(rows: pd.DataFrame) -> pd.DataFrame:
    cells = rows.assign(clean=100.0 * (rows["divergences"] == 0)).groupby(CELL)
    return cells.agg(
        min_ess=("ess", "min"),
        median_ess=("ess", "median"),
        mean_r_hat=("r_hat", "mean"),
        max_r_hat=("r_hat", "max"),
        mean_divergences=("divergences", "mean"),
        max_divergences=("divergences", "max"),
        percent_without_divergences=("clean", "mean"),
    ).reset_index()


def reml(rows: pd.DataFrame) -> pd.DataFrame:
    cells = rows.assign(zero=100.0 * (rows["estimate"] == 0)).groupby(["n", "tau"])
    table = cells.agg(
        replicates=("zero", "size"),
        mean_estimate=("estimate", "mean"),
        mean_estimate_mcse=("estimate", "sem"),
        percent_zero=("zero", "mean"),
    ).reset_index()
    n, tau = table["n"], table["tau"]
    # The estimate is zero when the mean square between subjects is below that within them.
    table["exact_percent_zero"] = 100 * stats.f.cdf(1 / (1 + 4 * tau**2), n - 1, 3 * n - 1)
    table["published_percent_zero"] = np.where(tau == 0.1, n.map({10: 51, 30: 37}), 0)
    return table
