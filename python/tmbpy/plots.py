"""Plots, as Matplotlib figures. Draws are arrays of the shape (chain, draw), by label."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from tmbpy.arrays import Array
from tmbpy.errors import InputError
from tmbpy.extras import require

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Draws = Mapping[str, Array]
_DIVERGED = "crimson"


def trace(draws: Draws, diverging: Any) -> "Figure":
    count = _count(draws, most=40)
    figure, axes = _grid(count, 2, (5, 1.6), width_ratios=(1, 2.5))
    for (label, values), (density, path) in zip(draws.items(), axes, strict=True):
        bins = _bins(values)
        for chain in values:
            density.hist(chain, bins, density=True, histtype="step")
            path.plot(chain, linewidth=0.4, alpha=0.8)
        if diverging.any():
            path.plot(diverging.nonzero()[1], values[diverging], "x", color=_DIVERGED, markersize=5, label="diverged")
        density.set(ylabel=_plain(label), yticks=[])
        path.margins(x=0)
    axes[-1, 1].set_xlabel("draw")
    if diverging.any():
        axes[0, 1].legend(loc="upper right", fontsize="small")
    return figure


def pairs(draws: Draws, diverging: Any) -> "Figure":
    figure, cells = _triangle(draws)
    for panel, across, up in cells:
        if across == up:
            panel.hist(draws[up].ravel(), _bins(draws[up]))
            panel.set_yticks([])
            continue
        panel.scatter(draws[across], draws[up], s=3, alpha=0.25, linewidths=0, rasterized=True)
        panel.scatter(draws[across][diverging], draws[up][diverging], s=9, color=_DIVERGED, linewidths=0)
    if diverging.any():
        _legend(figure, {"diverged": _DIVERGED})
    return figure


def overlaid_pairs(full: Draws, laplace: Draws) -> "Figure":
    """The diagonal has the quantiles of the Laplace draws against those of the full ones."""
    figure, cells = _triangle(full)
    colours = {"full": "tab:blue", "Laplace": "tab:orange"}
    groups = np.repeat(list(colours.values()), [next(iter(draws.values())).size for draws in (full, laplace)])
    order = np.random.default_rng(0).permutation(len(groups))  # so that neither hides the other
    levels = np.linspace(0.005, 0.995, 100)
    for panel, across, up in cells:
        if across == up:
            quantiles = np.quantile(full[up], levels)
            panel.plot(quantiles, quantiles, color="grey", linewidth=0.8)
            panel.plot(quantiles, np.quantile(laplace[up], levels), ".", color="black", markersize=3)
            continue
        x, y = (np.append(full[label], laplace[label])[order] for label in (across, up))
        panel.scatter(x, y, s=3, c=groups[order], alpha=0.3, linewidths=0, rasterized=True)
        for draws, colour, size in zip((full, laplace), colours.values(), (10, 6), strict=True):
            panel.plot(
                draws[across].mean(), draws[up].mean(), "o", color=colour, markeredgecolor="black", markersize=size
            )
    _legend(figure, colours | {"quantiles: Laplace (up) against full": "black"})
    return figure


def priors(draws: Draws, log_prior: Callable[[str, float], float]) -> "Figure":
    figure, panels = _panels(_count(draws, most=40), (3.3, 2.4))
    for (label, values), panel in zip(draws.items(), panels, strict=True):
        panel.hist(values.ravel(), _bins(values), density=True, alpha=0.7)
        centre, spread = np.median(values), np.ptp(np.quantile(values, [0.16, 0.84])) / 2
        grid = centre + spread * np.sinh(np.linspace(-14, 14, 561))  # fine near the draws, and reaching far
        logs = np.nan_to_num([log_prior(label, value) for value in grid], nan=-np.inf, neginf=-np.inf)
        density = np.exp(logs - logs.max())
        shown = np.abs(grid - centre) < 8 * spread
        if max(density[0], density[-1]) < 1e-6:
            panel.plot(grid[shown], density[shown] / (density @ np.gradient(grid)), color="black")
        else:
            panel.set_title("no proper prior", fontsize="small")
        panel.set(xlabel=_plain(label), yticks=[])
    _legend(figure, {"posterior": "tab:blue", "prior": "black"}, loc="outside upper center", ncols=2)
    return figure


def estimates(intervals: Mapping[str, Array]) -> "Figure":
    """Each array has the lower ends, the estimates and the upper ends along its first axis."""
    figure, panels = _panels(_count(intervals, most=40), (3.6, 2.4))
    for (name, values), panel in zip(intervals.items(), panels, strict=True):
        # A matrix is drawn as a few series along its longest axis.
        along = np.moveaxis(values, 1 + np.argmax(values.shape[1:]), 1) if values.ndim > 1 else values[:, None]
        series = along.reshape(3, along.shape[1], math.prod(along.shape[2:]))
        for k, (lower, estimate, upper) in enumerate(series.transpose(2, 0, 1)):
            places, size = np.arange(len(estimate)) + 0.5 * k / series.shape[2], 1 if len(estimate) <= 60 else 0.4
            panel.vlines(places, lower, upper, color=f"C{k}", linewidth=size, alpha=0.7)
            panel.plot(places, estimate, "o", color=f"C{k}", markersize=4 * size)
        panel.set_title(_plain(name), fontsize="medium")
        panel.locator_params(axis="x", integer=True, min_n_ticks=1)
        if values.ndim == 1:
            panel.set_xticks([])
    return figure


def profile(label: str, values: Array, rises: Array, cutoff: float, ends: tuple[float, float]) -> "Figure":
    figure, (panel,) = _panels(1, (4.8, 3.2))
    panel.plot(values, rises, ".-")
    panel.axhline(cutoff, color="grey", linewidth=0.8)
    for end in filter(math.isfinite, ends):
        panel.axvline(end, color="grey", linewidth=0.8, linestyle="--")
    panel.set(xlabel=_plain(label), ylabel="nll above its minimum")
    return figure


def residuals(label: str, values: Array) -> "Figure":
    """A normal QQ plot with a pointwise 95% band, and the residuals in their order."""
    figure, (quantiles, sequence) = _panels(2, (4.2, 3.4))
    ordered = np.sort(values[np.isfinite(values)])
    count, ranks = len(ordered), np.arange(1, len(ordered) + 1)
    lower, middle, upper = special.ndtri(special.betaincinv(ranks, count + 1 - ranks, [[0.025], [0.5], [0.975]]))
    quantiles.fill_between(middle, lower, upper, color="0.9")
    quantiles.plot(middle, middle, color="grey", linewidth=0.8)
    quantiles.plot(middle, ordered, ".")
    quantiles.set(xlabel="normal quantile", ylabel=f"residual of {_plain(label)}")
    sequence.axhline(0, color="grey", linewidth=0.8)
    sequence.plot(values, ".")
    sequence.set(xlabel="order of prediction")
    return figure


def _panels(count: int, panel_size: tuple[float, float]) -> tuple["Figure", list[Any]]:
    columns = min(count, 3)
    figure, axes = _grid(math.ceil(count / columns), columns, panel_size)
    for panel in axes.flat[count:]:
        panel.remove()
    return figure, list(axes.flat[:count])


def _count(draws: Draws, most: int) -> int:
    if not 0 < len(draws) <= most:
        raise InputError(f"this plot has room for 1 to {most} quantities, not {len(draws)}; choose some with `names`")
    return len(draws)


def _grid(rows: int, columns: int, panel_size: tuple[float, float], **options: Any) -> tuple["Figure", Any]:
    size = columns * panel_size[0], rows * panel_size[1] + 0.4
    figure, axes = require("matplotlib.pyplot", "plotting").subplots(
        rows, columns, figsize=size, squeeze=False, layout="constrained", **options
    )
    for panel in axes.flat:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _triangle(draws: Draws) -> tuple["Figure", Iterator[tuple[Any, str, str]]]:
    """The lower triangle of a grid: each panel, with the labels of its two axes."""
    count, labels = _count(draws, most=12), list(draws)
    figure, axes = _grid(count, count, (max(2, 5 / count),) * 2, sharex="col")
    for panel in axes[np.triu_indices(count, 1)]:
        panel.remove()
    for i, label in enumerate(labels):
        axes[-1, i].set_xlabel(_plain(label))
        axes[i, 0].set_ylabel(_plain(label))
    return figure, ((axes[i, j], labels[j], labels[i]) for i in range(count) for j in range(i + 1))


def _legend(figure: "Figure", colours: Mapping[str, str], loc: Any = "upper right", ncols: int = 1) -> None:
    patch = require("matplotlib.patches", "plotting").Patch
    handles = [patch(color=colour, label=label) for label, colour in colours.items()]
    figure.legend(handles=handles, loc=loc, ncols=ncols, frameon=False)


def _bins(values: Array) -> Array:
    return np.histogram_bin_edges(values[np.isfinite(values)], 40)


def _plain(label: str) -> str:
    """A name in a template may hold a dollar sign, which Matplotlib would read as mathematics."""
    return label.replace("$", r"\$")
