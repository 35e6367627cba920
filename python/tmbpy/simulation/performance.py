"""An estimator's performance over replicates, with the Monte Carlo errors of Morris, White and Crowther (2019)."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from tmbpy.arrays import Array, named_array
from tmbpy.errors import InputError, suggestion
from tmbpy.inputs import name_list


def performance(
    results: pd.DataFrame,
    by: Iterable[str] = (),
    *,
    truth: str | float = "truth",
    estimate: str = "estimate",
    interval: tuple[str, str] | None = None,
) -> pd.DataFrame:
    """A row for each group of `by`, with the bias and RMSE, and the interval's coverage and mean length.

    The other arguments name columns, and `truth` may be a number. The interval is ("lower", "upper") if `results`
    has those. Each measure comes with its `_mcse`. A row that lacks a value is left out, and counted as `missing`.
    """
    by = name_list(by)
    if interval is None and {"lower", "upper"} <= set(results.columns):
        interval = "lower", "upper"
    if not isinstance(truth, str):
        results, truth = results.assign(**{"the truth": truth}), "the truth"
    measured = [truth, estimate, *(interval or ())]
    for name in (*by, *measured):
        if name not in results.columns:
            raise InputError(f"results has no column {name!r}{suggestion(name, map(str, results.columns))}")
    rows = []
    for key, group in results.groupby(by, dropna=False, sort=False, observed=True) if by else [((), results)]:
        values = np.array([named_array(f"results[{name!r}]", group[name]) for name in measured])
        complete = ~np.isnan(values).any(axis=0)
        if "replicate" in group.columns and group["replicate"][complete].duplicated().any():
            raise InputError(
                "a group has several rows from one replicate, so it mixes settings or methods; "
                "add the columns that tell them apart to `by`"
            )
        counts = {"replicates": complete.sum(), "missing": (~complete).sum()}
        rows.append(dict(zip(by, key, strict=True)) | counts | _measures(*values[:, complete]))
    return pd.DataFrame(rows)


def _measures(truth: Array, estimate: Array, *interval: Array) -> dict[str, float]:
    errors = estimate - truth
    mse, mse_error = _mean(errors**2)
    measures = {"bias": _mean(errors), "rmse": (mse**0.5, mse_error / (2 * mse**0.5) if mse else mse_error)}
    if interval:
        lower, upper = interval
        share = _mean(((lower <= truth) & (truth <= upper)).astype(float))[0]
        measures["coverage"] = share, (share * (1 - share) / max(len(truth), 1)) ** 0.5
        measures["length"] = _mean(upper - lower)
    return {name + part: pair[i] for name, pair in measures.items() for i, part in enumerate(("", "_mcse"))}


def _mean(values: Array) -> tuple[float, float]:
    series = pd.Series(values)
    with np.errstate(invalid="ignore"):
        return float(series.mean()), float(series.std() / max(len(series), 1) ** 0.5)
