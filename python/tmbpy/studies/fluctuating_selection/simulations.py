"""The simulations: Tables 1, S1 and S2, and Figures 1 to 4."""

from collections.abc import Mapping
from functools import partial
from itertools import product
from typing import Any

import pandas as pd

import tmbpy

from ..report import Report
from ..runs import Runs
from . import figures, findings, tables, tasks
from .tasks import PARAMETERS, PRIORS, SETTINGS

PHI = 0.4
_TABLES = {"1": PHI, "S1": 0.1, "S2": 0.7}


def add(report: Report, runs: Runs, samplers: Mapping[str, Mapping[str, Any]], replicates: Mapping[str, int]) -> None:
    """`samplers` and `replicates` are by the sampler's name."""
    main = {"setting": list(SETTINGS), "phi": [PHI]}
    stan = partial(tasks.simulated, sampler=samplers["stan"])
    drawn = runs.run("table1", partial(stan, keep_draws=True), main)
    others = runs.run("supplement", partial(stan, modes=["full"]), {**main, "phi": [_TABLES["S1"], _TABLES["S2"]]})
    single = pd.concat([drawn, others], ignore_index=True)
    fits = {
        name: runs.run(f"replicates_{name}", partial(tasks.simulated, sampler=sampler), main, replicates[name])
        for name, sampler in samplers.items()
    }
    truth = _truth(PHI)
    third = fits["stan"][fits["stan"]["setting"] == 3]
    errors = tables.absolute_errors(third, {name: truth[name] for name in ("phi_theta", "log_sigma_theta")})

    report.claims += findings.of_simulations(fits["stan"], single, errors, truth)
    _add_tables(report, single)
    _add_estimation(report, fits["stan"], drawn, errors)
    _add_efficiency(report, fits)
    report.section("Full against Laplace posteriors")
    for (number, prior), setting in product({"4": "Prior2", "S4": "Prior1"}.items(), SETTINGS):
        pair = drawn[(drawn["method"] == prior) & (drawn["setting"] == setting)]
        caption = f"Figure {number}. {tables.setting_name(setting)}, {prior}."
        report.figure(f"figure{number}_setting{setting}", caption, figures.overlaid_modes(pair, PARAMETERS))


def _truth(phi: float) -> dict[str, float]:
    return {name: {**tasks.TRUTH, "phi_theta": phi}[name] for name in PARAMETERS}


def _add_tables(report: Report, single: pd.DataFrame) -> None:
    report.section(
        "One data set of each setting",
        "Estimates with their standard errors, and posterior means with their sds, from full sampling. The published "
        "values are from other data sets, so only their pattern can be compared.",
    )
    for number, phi in _TABLES.items():
        parts = {
            setting: tables.estimates(
                single[(single["phi"] == phi) & (single["setting"] == setting)],
                _truth(phi),
                tables.PUBLISHED_TABLE1[setting] if phi == PHI else {},
            )
            for setting in SETTINGS
        }
        numbers, text = (
            pd.concat({s: part[form] for s, part in parts.items()}, names=["setting"]).reset_index(0) for form in (0, 1)
        )
        report.table(f"table{number}", f"Table {number}. phi_theta = {phi}.", numbers, text)
    if len(found := tables.troubles(single, ["phi", "setting", "method", "mode"])):
        report.table("tables_trouble", "What the diagnostics found in these fits.", found)


def _add_estimation(report: Report, fits: pd.DataFrame, drawn: pd.DataFrame, errors: pd.DataFrame) -> None:
    report.section("The three methods over replicates")
    report.data("figure1", errors.set_axis(list(map(" ".join, errors.columns)), axis=1).reset_index())
    caption = (
        f"Figure 1. Absolute errors in setting 3, for the {len(errors)} replicates with fewer than "
        f"{tables.TOO_MANY_DIVERGENCES} divergences."
    )
    report.figure("figure1", caption, figures.absolute_errors(errors))
    report.figure("figure2", "Figure 2. sigma_theta in the data sets of Table 1.", figures.scale_posteriors(drawn))
    long = fits[fits["mode"] != "Laplace"].melt(["setting", "replicate", "method"], PARAMETERS, "parameter", "estimate")
    long["truth"] = long["parameter"].map(_truth(PHI))
    performance = tmbpy.simulation.performance(long, ["parameter", "setting", "method"])
    report.table("performance", "Bias and RMSE, which the paper does not give.", performance)


def _add_efficiency(report: Report, fits: Mapping[str, pd.DataFrame]) -> None:
    report.section(
        "Efficiency",
        "Efficiency is the smallest bulk ESS of a fixed parameter for each CPU second, which includes recording the "
        "model and warm-up. Gradients are those after warm-up; one of the Laplace marginal costs many of the joint "
        "density. The claims are judged under Stan's metric, as in the paper.",
    )
    both = pd.concat(fits, names=["sampler"]).reset_index(0).reset_index(drop=True)
    report.data("fits", both)
    report.table("efficiency", "Medians over replicates.", tables.efficiency(both))
    for name, rows in fits.items():
        caption = f"Figure 3. {rows['replicate'].nunique()} replicates, with the {name} sampler."
        report.figure(f"figure3_{name}", caption, figures.efficiency(rows))
    keys = ["sampler", "setting", "method"]
    runs = both[both["method"].isin(PRIORS)]
    agree = tables.modes_agree(runs, [*keys, "replicate"], PARAMETERS).groupby(keys)
    counts = {"pairs": agree.size(), "modes agree": agree.sum()}
    for mode in tasks.MODES:
        of_mode = runs[runs["mode"] == mode].set_index(keys)
        events = {"diverged": of_mode["divergences"] > 0, "R-hat > 1.01": of_mode["max_r_hat"] > 1.01}
        for event, happened in (events | {"failed": of_mode["failure"].notna()}).items():
            counts[f"{mode} {event}"] = happened.groupby(keys).sum()
    report.table("reliability", "Counts of replicates.", pd.DataFrame(counts).reset_index())
