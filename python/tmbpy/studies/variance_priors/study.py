"""Runs the study and writes its report."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from ..claims import LIMIT
from ..report import Report, with_error
from ..runs import Runs
from . import figures, findings, reference, tables, tasks
from .tables import CELL, MEASURES, SCENARIO

_STAN = {"metric": "diag", "warmup": 250, "target_accept": 0.99}
# The paper's form of Model 3 is not known. Its effects are Gaussian, so integrating them out is exact.
SAMPLERS: dict[int, Mapping[str, Any]] = {1: _STAN, 2: _STAN, 3: {"laplace": True, "warmup": 150, "target_accept": 0.9}}
_SECOND_OPINION = {"laplace": True, "target_accept": 0.95}
#: The paper's numbers for its tables of diagnostics and of performance, by model and n.
_TABLES = {(1, 8): ("1", "2"), (2, 10): ("3", "4"), (2, 30): ("S8", "S9"), (3, 700): ("5", "6")}


@dataclass(frozen=True)
class Size:
    """Data sets of each scenario, and draws of each chain, for Models 1, 2 and 3."""

    replicates: tuple[int, ...] = (100, 100, 100)
    draws: tuple[int, ...] = (2500, 2500, 2500)
    reml_replicates: int = 100
    #: Replaces the samplers' settings.
    shortcuts: Mapping[str, int] | None = None


PAPER = Size()
QUICK = Size((10, 2, 1), (250, 250, 50), 10, {"chains": 2, "warmup": 100})


def reproduce(runs: Runs, size: Size = PAPER) -> Report:
    replicates, draws = (dict(zip(tasks.MODELS, counts, strict=True)) for counts in (size.replicates, size.draws))
    samplers = {model: {**SAMPLERS[model], "draws": draws[model], **(size.shortcuts or {})} for model in tasks.MODELS}
    parts = [
        runs.run(f"model{model}", partial(tasks.posteriors, sampler=sampler), tasks.SCENARIOS[model], replicates[model])
        for model, sampler in samplers.items()
    ]
    rows = pd.concat(parts, ignore_index=True)
    reml = runs.run("reml", tasks.reml, tasks.SCENARIOS[2], size.reml_replicates)
    cells = reference.against_exact(rows)
    published = reference.against_published(cells)

    report = Report(
        runs.out,
        "Inverse gamma and half-t priors for a random-effect standard deviation",
        "A reproduction of Brehm et al. (2021), arXiv 2108.12045. Only its prose up to Model 2 at tau = 0.1 was "
        "available, so the models are rebuilt from that, and there is nothing published to set beside Model 3.",
        "The paper has 100 data sets of each scenario, and 4 chains of 2500 draws. This run:",
        *(f"Model {model}: {replicates[model]} data sets, sampled with {samplers[model]}." for model in tasks.MODELS),
    )
    report.claims += findings.claims(rows, reml, published, draws)
    report.data("fits", rows)
    _add_references(report, cells, published, _explained(runs, rows, cells, replicates, samplers))
    _add_models(report, rows)
    report.section("REML")
    report.table("tableS7", "Table S7. Model 2 by REML.", tables.reml(reml))
    report.finish(runs.sizes())
    return report


def _explained(
    runs: Runs,
    rows: pd.DataFrame,
    cells: pd.DataFrame,
    replicates: Mapping[int, int],
    samplers: Mapping[int, Mapping[str, Any]],
) -> pd.DataFrame:
    """The cells that miss. Sampling their data sets again, with no funnel, shows whether the sampler is at fault."""
    misses, again = cells[reference.is_miss(cells)], []
    for model, n, tau, prior in misses[[*SCENARIO, "prior"]].drop_duplicates().itertuples(index=False):
        sampler = {**_SECOND_OPINION, "draws": 2 * samplers[model]["draws"]}
        task, setting = partial(tasks.posteriors, sampler=sampler, chosen=[prior]), {"model": model, "n": n, "tau": tau}
        again.append(runs.run(f"again_model{model}_n{n}_tau{tau:g}_P{prior}", task, setting, replicates[model]))
    if not again:
        return misses
    second = reference.against_exact(pd.concat(again, ignore_index=True))
    misses = misses.merge(second[[*CELL, "measure", "ours", "z"]], on=[*CELL, "measure"], suffixes=("", "_again"))
    misses = misses.merge(tables.diagnostics(rows)[[*CELL, "min_ess", "max_r_hat", "max_divergences"]], on=CELL)
    causes = {True: "the first sampler, since the second does not miss", False: "not the sampler, since both miss"}
    return misses.assign(cause=(misses["z_again"].abs() <= LIMIT).map(causes))


def _add_references(report: Report, cells: pd.DataFrame, published: pd.DataFrame, misses: pd.DataFrame) -> None:
    report.section(
        "Against the exact and the published values",
        f"{len(cells) - len(misses)} of {len(cells)} cells lie within {LIMIT} Monte Carlo errors of the exact values, "
        f"which come from quadrature on {reference.EXACT_REPLICATES} data sets. A cell is a bias, RMSE, coverage or "
        "length for one scenario, parameter and prior. Its z allows for both studies' data sets and for our MCMC; for "
        "coverage it is the normal score of Fisher's exact test.",
    )
    scored = cells.assign(within=~reference.is_miss(cells), gap=cells["z"].abs()).groupby(["model", "measure"])
    summary = scored.agg(cells=("z", "size"), within_limit=("within", "sum"), largest_z=("gap", "max")).reset_index()
    report.table("against_exact", "Our cells against the exact ones. The file has every cell.", cells, summary)
    if len(misses):
        caption = (
            "The cells that miss. Their data sets were sampled again with the random effects integrated out, which is "
            "exact here and has no funnel. If that misses too, look in fits.csv for an extreme data set."
        )
        report.table("misses", caption, misses, misses.drop(columns=["replicates", "se100", "mcmc_error"]))
    else:
        report.data("misses", misses)
    columns = [*SCENARIO, "prior", "measure", "published", "ours", "exact", "z"]
    report.table("against_published", "Every number that the paper quotes; z is ours against it.", published[columns])


def _add_models(report: Report, rows: pd.DataFrame) -> None:
    performance, exact = tables.performance(rows), reference.read("exact")
    diagnostics = tables.diagnostics(rows[rows["parameter"] != "beta[1]"])
    for (model, n), numbers in _TABLES.items():
        label = f"Model {model}, n = {n}"
        report.section(label)
        ours, mixing = (table[(table["model"] == model) & (table["n"] == n)] for table in (performance, diagnostics))
        is_slope = ours["parameter"] == "beta[1]"
        caption = f"Table {numbers[0]}. Diagnostics for {label}."
        report.table(f"table{numbers[0]}", caption, mixing, mixing.drop(columns=["model", "n"]))
        caption = f"Table {numbers[1]}. Performance for {label}, with Monte Carlo errors."
        report.table(f"table{numbers[1]}", caption, ours[~is_slope], _compact(ours[~is_slope]))
        if is_slope.any():
            slope = ours[is_slope].drop(columns="distribution")
            report.table(f"beta1_model{model}_n{n}", f"The slope beta1 in {label}.", slope, _compact(slope))
        main = ours[ours["parameter"].isin(["tau", "tau_b"])]
        for number, places, axis in (1, figures.BY_DEGREES, "nu"), (2, figures.BY_SCALE, "scale, at nu = 4"):
            caption = f"Figure {number}. The two families by {axis}, for {label}. Bars are 2 Monte Carlo errors."
            report.figure(f"figure{number}_model{model}_n{n}", caption, figures.pairs(main, exact, places, axis))


def _compact(table: pd.DataFrame) -> pd.DataFrame:
    labels = table.filter(["tau", "parameter", "prior", "distribution", "relative_bias"])
    return labels.assign(**{name: with_error(table[name], table[f"{name}_mcse"]) for name in MEASURES})
