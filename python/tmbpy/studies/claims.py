"""A paper's claims as checks of our results, which allow for Monte Carlo error.

A statistic is an array: its value in our replicates, and then in each bootstrap resample of them. All statistics
share the resamples, so arithmetic on them keeps the pairing of methods within a data set.
"""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import stats

Statistic: TypeAlias = NDArray[np.float64]

FEWEST_REPLICATES = 10
#: A gap of more Monte Carlo errors than this is a miss.
LIMIT = 4
_RESAMPLES, _CONFIDENCE = 2000, 0.975

METHOD = (
    "A claim is reproduced if all its checks hold, and not reproduced if one fails. An inequality holds or fails when "
    f"{_CONFIDENCE:.1%} of the bootstrap resamples of the data sets say so. A published number holds if it is within "
    f"{LIMIT} Monte Carlo errors of ours, and a count if Fisher's exact test gives p above 0.01. A claim is untestable "
    f"if a check is too close to call, has fewer than {FEWEST_REPLICATES} data sets, or needs data that we lack. "
    "Where the paper says only “well” or “badly”, the threshold shown is ours."
)


class Check(NamedTuple):
    holds: bool | None
    evidence: str


@dataclass(frozen=True)
class Claim:
    text: str
    checks: list[Check]
    #: Why this run cannot settle the claim, whatever its checks say.
    obstacle: str = ""

    @property
    def verdict(self) -> str:
        outcomes = {check.holds for check in self.checks}
        if self.obstacle or not outcomes:
            return "untestable"
        return "not reproduced" if False in outcomes else "untestable" if None in outcomes else "reproduced"


def claim(text: str, *checks: Check | Iterable[Check], obstacle: str = "") -> Claim:
    return Claim(text, [one for part in checks for one in ([part] if isinstance(part, Check) else part)], obstacle)


def resampled(values: Any, summary: Callable[..., Any] = np.nanmean) -> Statistic:
    """`values` has a row for each replicate, and its columns are pooled."""
    values = np.asarray(values, float)
    count = len(values)
    picks = np.vstack([np.arange(count), np.random.default_rng(0).integers(count, size=(_RESAMPLES, count))])
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a resample of failed fits alone
        statistic: Statistic = summary(values[picks].reshape(len(picks), -1), axis=1)
    if count < FEWEST_REPLICATES:
        statistic[1:] = np.nan
    return statistic


def above(label: str, larger: Statistic | float, smaller: Statistic | float) -> Check:
    larger, smaller = np.broadcast_arrays(larger, smaller)
    yes, no = (larger > smaller)[1:].mean(), (larger <= smaller)[1:].mean()
    holds = True if yes >= _CONFIDENCE else False if no >= _CONFIDENCE else None
    return Check(holds, f"{label}: {larger[0]:.4g} against {smaller[0]:.4g}")


def within(label: str, ours: Statistic, low: float, high: float) -> Check:
    """For a published range."""
    gap, error = max(low - ours[0], ours[0] - high, 0), ours[1:].std()
    published = f"{low:g} or more" if high == np.inf else f"{low:g} to {high:g}"
    return Check(bool(gap <= LIMIT * error) if np.isfinite(error) else None, f"{label}: {ours[0]:.4g}, for {published}")


def as_often(label: str, events: Any, low: int, high: int | None = None, total: int = 100) -> Check:
    """For a published count out of `total` data sets, or a range of them."""
    count, size = int(np.sum(events)), len(events)
    published = int(np.clip(round(total * count / max(size, 1)), low, high or low))
    chance = stats.fisher_exact(np.array([[count, size - count], [published, total - published]])).pvalue
    evidence = f"{label}: {count} of {size}, for {low}{f' to {high}' if high else ''} of {total}"
    return Check(bool(chance > 0.01) if size >= FEWEST_REPLICATES else None, evidence)
