"""Figures 1 to 6."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import tmbpy

from .tables import METHODS, setting_name, with_efficiency
from .tasks import MODES, PRIORS, SETTINGS, TRUTH


def absolute_errors(errors: pd.DataFrame) -> Figure:
    names = errors.columns.unique(0)
    figure, axes = _grid(len(names), 1, (9, 2.6), sharex=True)
    for panel, name in zip(axes.flat, names, strict=True):
        for method, marker in zip(METHODS, "os^", strict=True):
            panel.plot(errors.index + 1, errors[name, method], marker, fillstyle="none", label=method)
        panel.set(ylabel=f"|error| of {name}", ylim=(0, None))
    axes[-1, 0].set_xlabel("replicate")
    return _with_legend(figure, axes[0, 0])


def scale_posteriors(fits: pd.DataFrame) -> Figure:
    figure, axes = _grid(len(PRIORS), len(SETTINGS), (2.8, 2.3), sharex=True, sharey=True)
    sigma = np.linspace(0.1, 60, 600)
    for panel, fit in _panels(axes, fits[fits["mode"] == "full"]):
        if pd.isna(fit["failure"].iloc[0]):
            draws = np.exp(fit["log_sigma_theta_draws"].iloc[0])
            panel.hist(draws, np.linspace(0, max(60, draws.max()), 61), density=True, label="posterior")
        density = np.exp(PRIORS[fit["method"].iloc[0]].log_density(np.log(sigma))) / sigma
        panel.plot(sigma, density, color="black", label="prior")
        panel.axvline(math.exp(TRUTH["log_sigma_theta"]), color="crimson", linestyle="--", label="truth")
        panel.set(xlim=(0, 60), xlabel="sigma_theta")
        panel.label_outer()
    return _with_legend(figure, axes[0, 0])


def efficiency(fits: pd.DataFrame) -> Figure:
    """The violins are of log efficiency, which spans orders of magnitude."""
    figure, axes = _grid(len(PRIORS), len(SETTINGS), (2.8, 2.6), sharex=True, sharey=True)
    for panel, runs in _panels(axes, with_efficiency(fits), "\nESS per CPU second"):
        for place, mode in enumerate(MODES):
            logs = np.log10(runs["ess_per_second"][runs["mode"] == mode].dropna().to_numpy())
            if len(logs) > 1:
                panel.violinplot(logs, [place], widths=0.8, showextrema=False)["bodies"][0].set_color(f"C{place}")
            panel.boxplot(logs, positions=[place], widths=0.15, sym=".", medianprops={"color": "black"})
    low, high = axes[0, 0].get_ylim()
    ticks = [step * 10.0**power for power in range(math.floor(low), math.ceil(high)) for step in (1, 2, 5)]
    axes[0, 0].set_yticks(np.log10(ticks), [f"{tick:g}" for tick in ticks])
    axes[0, 0].set_xticks(range(len(MODES)), MODES)
    axes[0, 0].set(ylim=(low, high), xlim=(-0.6, 1.6))
    return figure


def overlaid_modes(fits: pd.DataFrame, names: Sequence[str]) -> Figure:
    """`fits` has a row for each mode."""
    if len(failures := fits["failure"].dropna()):
        figure = Figure((9, 1))
        figure.text(0.02, 0.5, f"No figure, since a run failed: {failures.iloc[0]}", wrap=True, parse_math=False)
        return figure
    by_mode = fits.set_index("mode")
    full, laplace = ({name: np.array(by_mode.loc[mode, f"{name}_draws"]) for name in names} for mode in MODES)
    return tmbpy.plots.overlaid_pairs(full, laplace)


def _grid(rows: int, columns: int, panel_size: tuple[float, float], **sharing: Any) -> tuple[Figure, Any]:
    figure = Figure((columns * panel_size[0], rows * panel_size[1]), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **sharing)


def _panels(axes: Any, fits: pd.DataFrame, unit: str = "") -> list[tuple[Any, pd.DataFrame]]:
    """A row of panels for each prior and a column for each setting, each with its fits."""
    for panel, prior in zip(axes[:, 0], PRIORS, strict=True):
        panel.set_ylabel(prior + unit)
    for panel, setting in zip(axes[0], SETTINGS, strict=True):
        panel.set_title(setting_name(setting), fontsize="medium")
    return [
        (axes[row, column], fits[(fits["method"] == prior) & (fits["setting"] == setting)])
        for row, prior in enumerate(PRIORS)
        for column, setting in enumerate(SETTINGS)
    ]


def _with_legend(figure: Figure, panel: Any) -> Figure:
    figure.legend(*panel.get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    return figure
