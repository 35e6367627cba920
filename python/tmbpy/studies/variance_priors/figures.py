"""Figures 1 and 2: the inverse gamma against the half-t."""

import pandas as pd
from matplotlib.figure import Figure

from .tables import SCENARIO

#: The inverse gamma prior of each pair, by its place on the axis. The half-t one has the next number.
BY_DEGREES = {"1": 5, "4": 7, "10": 9}
BY_SCALE = {"tau / 1.5": 13, "tau": 7, "1.5 tau": 11}
_ROWS = {"bias": "bias", "rmse": "RMSE", "length": "interval length"}


def pairs(ours: pd.DataFrame, exact: pd.DataFrame, places: dict[str, int], axis: str) -> Figure:
    """A column for each scenario. Both tables have one parameter for each."""
    scenarios = ours.groupby(SCENARIO)
    figure = Figure((max(2.6 * scenarios.ngroups, 7), 6.4), layout="constrained")
    axes = figure.subplots(len(_ROWS), scenarios.ngroups, squeeze=False, sharex=True)
    for column, (_, cells) in zip(axes.T, scenarios, strict=True):
        table = cells.merge(exact, on=[*SCENARIO, "parameter", "prior"], suffixes=("", "_exact")).set_index("prior")
        column[0].set_title("n = {n:g}, tau = {tau:g}".format(**cells.iloc[0][SCENARIO]), fontsize="medium")
        column[0].axhline(0, color="grey", linewidth=0.6)
        column[-1].set(xlabel=axis, xticks=range(len(places)), xticklabels=list(places))
        for panel, measure in zip(column, _ROWS, strict=True):
            panel.spines[["top", "right"]].set_visible(False)
            for offset, (family, colour) in enumerate({"inverse gamma": "tab:blue", "half-t": "tab:orange"}.items()):
                line = table.loc[[number + offset for number in places.values()]]
                x = [place + 0.1 * offset - 0.05 for place in range(len(places))]
                panel.errorbar(x, line[measure], 2 * line[f"{measure}_mcse"], fmt="o", color=colour, label=family)
                panel.plot(x, line[f"{measure}_exact"], color=colour, linewidth=1, label=f"{family}, exact")
    for panel, label in zip(axes[:, 0], _ROWS.values(), strict=True):
        panel.set_ylabel(label)
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    return figure
