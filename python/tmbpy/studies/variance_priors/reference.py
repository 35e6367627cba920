"""Sets each of our cells beside the exact one, and beside the published one.

exact.csv has the performance over 2,000 data sets, each posterior by quadrature and so without MCMC. Its `_se100`
columns are the standard errors of a study of 100 data sets. published.csv has the numbers in the paper's prose.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from ..claims import LIMIT
from . import tables
from .tables import CELL, MEASURES, SCENARIO

EXACT_REPLICATES, PUBLISHED_REPLICATES = 2000, 100


def read(name: str) -> pd.DataFrame:
    return pd.read_csv(Path(__file__).parent / f"{name}.csv")


def against_exact(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each cell and measure. `z` is the gap in Monte Carlo errors, from both studies' data sets and our
    MCMC. For coverage it is the normal score of the exact binomial tail, which stays right near 0 and 1."""
    ours = tables.performance(rows).merge(_mcmc_errors(rows), on=CELL)
    both = ours.merge(read("exact"), on=CELL, suffixes=("", "_exact"))
    parts = []
    for measure in MEASURES:
        part = both[[*CELL, "replicates"]].assign(
            measure=measure,
            ours=both[measure],
            exact=both[f"{measure}_exact"],
            se100=both[f"{measure}_se100"],
            mcmc_error=both.get(f"{measure}_mcmc", 0.0),
        )
        parts.append(_scored(part, "exact", EXACT_REPLICATES))
    return pd.concat(parts).sort_values(CELL, kind="stable", ignore_index=True)


def against_published(cells: pd.DataFrame) -> pd.DataFrame:
    both = read("published").merge(cells, on=[*SCENARIO, "prior", "measure"])
    return _scored(both, "published", PUBLISHED_REPLICATES)


def is_miss(cells: pd.DataFrame) -> "pd.Series[bool]":
    return ~(cells["z"].abs() <= LIMIT)


def _scored(cells: pd.DataFrame, other: str, other_replicates: int) -> pd.DataFrame:
    size = cells["replicates"]
    error = np.hypot(cells["se100"] * np.sqrt(100 / size + 100 / other_replicates), cells["mcmc_error"])
    z = (cells["ours"] - cells[other]) / error
    # Fisher's exact test: given how many intervals covered in both studies together, how many of them were ours.
    is_share = cells["measure"] == "coverage"
    ours, theirs = (cells["ours"] * size).round()[is_share], (cells[other] * other_replicates).round()[is_share]
    split = stats.hypergeom(size[is_share] + other_replicates, ours + theirs, size[is_share])
    below, above = np.minimum(split.cdf(ours), 0.5), np.minimum(split.sf(ours - 1), 0.5)
    z[is_share] = stats.norm.ppf(below) - stats.norm.ppf(above)
    return cells.assign(z=z)


def _mcmc_errors(rows: pd.DataFrame) -> pd.DataFrame:
    """A fit's error is capped at that of about six effective draws, or a runaway chain would excuse itself."""
    rows = rows.merge(read("exact")[[*CELL, "length"]], on=CELL)
    variance = rows["estimate_mcmc_error"].clip(upper=0.1 * rows["length"]) ** 2
    of_length = rows["length_mcmc_error"].clip(upper=0.4 * rows["length"]) ** 2
    squared_error = (rows["estimate"] - rows["truth"]) ** 2
    terms = rows[CELL].assign(bias=variance, rmse=variance * squared_error, length=of_length, mse=squared_error)
    cells = terms.groupby(CELL)
    means = cells.mean()
    means["rmse"] /= means.pop("mse")  # the delta method
    return (means.div(cells.size(), axis=0) ** 0.5).add_suffix("_mcmc").reset_index()
