"""The likelihood ratio test between nested models."""

import warnings
from dataclasses import dataclass

from scipy import special

from tmbpy.errors import ConvergenceWarning, InputError
from tmbpy.values import Value, as_numbers


@dataclass(frozen=True)
class LikelihoodRatio:
    statistic: float
    df: int
    p_value: float


def ratio_test(gain: float, df: int, boundary: bool) -> LikelihoodRatio:
    """`gain` is the larger model's in the log likelihood."""
    if df == 0:
        raise InputError("the two fits have equally many free parameters, so neither is nested in the other; use `aic`")
    if gain < -1e-3:
        warnings.warn(
            f"the larger model fits worse, by {-gain:.3g}: it is not at its optimum, or the two are not nested",
            ConvergenceWarning,
            stacklevel=3,
        )
    statistic = max(2 * gain, 0.0)
    p_value = float(special.chdtrc(df, statistic))
    if boundary:  # an even mixture with one degree of freedom less (Self and Liang, 1987)
        p_value = (p_value + (float(special.chdtrc(df - 1, statistic)) if df > 1 else statistic < 1e-6)) / 2
    return LikelihoodRatio(statistic, df, p_value)


def warn_of_other_rows(first: dict[str, Value], second: dict[str, Value]) -> None:
    """A template does not say which data are observations, but they are usually among the longest."""
    pairs = {name: (as_numbers(value), as_numbers(second.get(name))) for name, value in first.items()}
    rows = {
        name: (len(a), len(b))
        for name, (a, b) in pairs.items()
        if a is not None and b is not None and a.ndim and b.ndim
    }
    name, (ours, theirs) = max(rows.items(), key=lambda each: max(each[1]), default=("", (0, 0)))
    if ours != theirs:
        warnings.warn(
            f"data[{name!r}] has {ours} rows in one fit and {theirs} in the other; the test holds only if both have "
            "the same observations",
            ConvergenceWarning,
            stacklevel=3,
        )
