"""The paper's tables, from a row for each fit, with the published values beside ours."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ..claims import LIMIT
from ..report import with_error
from .tasks import MODES, PRIORS, SETTINGS

METHODS = ["MLE", *PRIORS]
#: Figure 1 drops a replicate with this many divergences.
TOO_MANY_DIVERGENCES = 3

# What survives of the published tables, by method.
PUBLISHED_TABLE1 = {
    1: {"mu_theta": ["18.5 (3.7)", "18.3 (5.1)", "18.5 (3.7)"], "divergences": ["", "1", "0"]},
    2: {"mu_theta": ["20.2 (8.7)", "18.3 (17.5)", "20.1 (7.4)"], "divergences": ["", "2", "0"]},
    3: {"mu_theta": ["20.0 (3.8)", "19.8 (4.9)", "20.1 (4.2)"], "divergences": ["", "0", "0"]},
    4: {"mu_theta": ["20.7 (3.9)", "20.0 (5.0)", "20.7 (4.1)"], "divergences": ["", "0", "0"]},
}
PUBLISHED_TABLE2 = {
    "log_sigma_alpha": ["-1.72 (0.14)", "-1.63 (0.152)", "-1.76 (0.126)"],
    "rho": ["-0.728 (0.0825)", "-0.715 (0.0895)", "-0.661 (0.0987)"],
}
PUBLISHED_TABLE3 = pd.DataFrame(
    [
        ("Prior1", "full", 1542.215, 186.7651, 0.1211),
        ("Prior1", "Laplace", 15491.85, 1004.643, 0.0648),
        ("Prior2", "full", 1266.096, 291.0717, 0.2299),
        ("Prior2", "Laplace", 7815.218, 1111.257, 0.1422),
    ],
    columns=["method", "mode", "published_seconds", "published_min_ess", "published_ess_per_second"],
)


def estimates(
    fits: pd.DataFrame, truth: Mapping[str, float], published: Mapping[str, Sequence[str]]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One data set's estimates by method, from full sampling: as numbers, and as text to read."""
    fits = fits[fits["mode"] != "Laplace"].set_index("method").loc[METHODS]
    names = [*truth, "divergences"]
    numbers = pd.DataFrame({"parameter": names, "truth": [truth.get(name) for name in names]}).astype({"truth": float})
    text = numbers.copy()
    for method in METHODS:
        for suffix in "", "_sd":
            numbers[method + suffix] = (
                fits.reindex(columns=[name + suffix for name in names]).loc[method].to_numpy(float)
            )
        text[method] = with_error(numbers[method], numbers[f"{method}_sd"])
    for place, method in enumerate(METHODS if published else []):
        column = [published[name][place] if name in published else "" for name in names]
        numbers[f"published {method}"] = text[f"published {method}"] = column
    return numbers, text


def troubles(fits: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
    """The fits that failed, or whose diagnostics found something."""
    found = fits[list(labels)].assign(trouble=fits["failure"].fillna(fits["trouble"]))
    return found[found["trouble"] != ""]


def absolute_errors(fits: pd.DataFrame, truth: Mapping[str, float]) -> pd.DataFrame:
    """Figure 1's numbers: a row for each replicate, and a column for each parameter and method."""
    wide = fits[fits["mode"] != "Laplace"].pivot(index="replicate", columns="method")
    divergences = wide["divergences"][list(PRIORS)].to_numpy(float)
    kept = wide[(divergences < TOO_MANY_DIVERGENCES).all(axis=1)]
    errors = {name: (kept[name][METHODS].astype(float) - value).abs() for name, value in truth.items()}
    return pd.concat(errors, axis=1)


def with_efficiency(fits: pd.DataFrame) -> pd.DataFrame:
    runs = fits[fits["mode"] != "MLE"]
    return runs.assign(
        ess_per_second=runs["min_ess"] / runs["cpu_seconds"],
        ess_per_1000_gradients=1000 * runs["min_ess"] / runs["gradients"],
    )


def efficiency(fits: pd.DataFrame) -> pd.DataFrame:
    """Medians over the replicates, by sampler, setting and prior. The ratio is taken within each data set."""
    keys, measures = ["sampler", "setting", "method"], ["ess_per_second", "ess_per_1000_gradients", "min_ess"]
    wide = with_efficiency(fits).pivot(index=[*keys, "replicate"], columns="mode", values=measures)
    columns = {f"{mode} {measure}": wide[measure, mode] for measure in measures for mode in MODES}
    ratio = wide["ess_per_second", "full"] / wide["ess_per_second", "Laplace"]
    cells = pd.DataFrame({"full over Laplace": ratio, **columns}).groupby(keys)
    return pd.concat([cells["full over Laplace"].count().rename("pairs"), cells.median()], axis=1).reset_index()


def modes_agree(fits: pd.DataFrame, keys: Sequence[str], names: Sequence[str]) -> "pd.Series[bool]":
    """By `keys`. As in `tmbpy.compare`, no mean or sd may differ by both 4 Monte Carlo errors and 0.1 sd."""
    full, laplace = (fits[fits["mode"] == mode].set_index(list(keys)) for mode in MODES)
    agree = pd.Series(True, full.index)
    for name in names:
        sd, tail = full[f"{name}_sd"], f"{name}_ess_tail"
        errors = {
            name: np.hypot(full[f"{name}_mcse"], laplace[f"{name}_mcse"]),
            f"{name}_sd": sd * np.sqrt(1 / full[tail] + 1 / laplace[tail]),
        }
        for moment, error in errors.items():
            agree &= (full[moment] - laplace[moment]).abs() <= np.maximum(LIMIT * error, 0.1 * sd)
    return agree


def setting_name(setting: int) -> str:
    return "Setting {}: {} years, {} broods".format(setting, *SETTINGS[setting])
