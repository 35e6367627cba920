"""The case study: model selection, Tables 2 and 3, and Figures 5 and 6."""

from collections.abc import Mapping
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from tmbpy import TmbpyError

from ..report import Report
from ..runs import Runs
from . import figures, findings, tables, tasks
from .broods import STAND_IN_TRUTH, Broods
from .tasks import MODES, PRIORS, STATES, VAR_PARAMETERS

CANDIDATES = [
    {"varying": " ".join(states) or "nothing", "autocorrelated": autocorrelated, "correlated": correlated}
    for count in range(len(STATES) + 1)
    for states in combinations(STATES, count)
    for autocorrelated in ([False, True] if count > 0 else [False])
    for correlated in ([False, True] if count > 1 else [False])
]


def add(report: Report, runs: Runs, samplers: Mapping[str, Mapping[str, Any]], broods: Broods) -> None:
    ranking = runs.run("selection", partial(tasks.candidate, data=broods.table), CANDIDATES)
    mle = (ranking["varying"] == "alpha theta") & ranking["autocorrelated"] & ranking["correlated"]
    if len(failure := ranking["failure"][mle].dropna()):
        raise TmbpyError(f"the case study's model cannot be fitted to these broods: {failure.iloc[0]}")
    # A fit that has not converged may sit on a spurious spike of the Laplace approximation, so it is not ranked.
    aic = ranking["aic"].where(ranking["trouble"] == "")
    ranking = ranking.assign(delta_aic=aic - aic.min())
    chosen, ranking = ranking[mle], ranking.sort_values("delta_aic")
    grid = {"prior": list(PRIORS), "nuts": list(MODES)}
    sampled = {
        name: runs.run(f"case_study_{name}", partial(tasks.case_study, data=broods.table, sampler=sampler), grid)
        for name, sampler in samplers.items()
    }
    stan, both = sampled["stan"], pd.concat(sampled, names=["sampler"]).reset_index(0).reset_index(drop=True)

    obstacle = "We lack the great tit records. The checks are of the simulated stand-in." * broods.is_stand_in
    report.claims += findings.of_case_study(ranking, chosen, stan, obstacle)
    source = "the simulated stand-in" if broods.is_stand_in else "your data"
    report.section("Case study", broods.description, "The published values are for the great tits.")
    caption = (
        f"Model selection by AIC, for {source}. The paper's list of candidates is not known. A fit that has not "
        "converged is not ranked. The tables and figures "
        "below are for the paper's choice, alpha and theta with both kinds of correlation, wherever it ranks here."
    )
    shown = ranking[["varying", "autocorrelated", "correlated", "parameters", "nll", "aic", "delta_aic"]]
    shown = shown.assign(trouble=ranking["failure"].fillna(ranking["trouble"]))
    report.table("selection", caption, shown, shown.drop(columns="nll"))

    truth = STAND_IN_TRUTH if broods.is_stand_in else dict.fromkeys(VAR_PARAMETERS, np.nan)
    numbers, text = tables.estimates(pd.concat([chosen, stan]), truth, tables.PUBLISHED_TABLE2)
    report.table("table2", f"Table 2. Estimates for {source}.", numbers, text)
    columns = ["sampler", "method", "mode", "cpu_seconds", "min_ess", "ess_per_second", "ess_per_1000_gradients"]
    speeds = tables.with_efficiency(both)[columns].merge(tables.PUBLISHED_TABLE3, how="left")
    report.table("table3", f"Table 3. Efficiency for {source}. The published times are on other hardware.", speeds)
    if len(found := tables.troubles(pd.concat([chosen, both], ignore_index=True), ["sampler", "method", "mode"])):
        report.table("case_study_trouble", "What the diagnostics found in these runs.", found)
    for number, prior in zip("56", PRIORS, strict=True):
        figure = figures.overlaid_modes(stan[stan["method"] == prior], VAR_PARAMETERS)
        report.figure(f"figure{number}", f"Figure {number}. {prior}, for {source}.", figure)
