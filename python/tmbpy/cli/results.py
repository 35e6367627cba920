"""A fit, a posterior or a comparison as files."""

import argparse
import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import scipy.sparse

from tmbpy.arrays import to_categorical, to_labels
from tmbpy.cli.folder import VERDICT
from tmbpy.comparison import Comparison
from tmbpy.csv_files import write_csv
from tmbpy.errors import TemplateError, listed
from tmbpy.fitting.fit import Fit
from tmbpy.resources import VERSION
from tmbpy.sampling.posterior import Posterior
from tmbpy.tables import headline_rows

Result: TypeAlias = Fit | Posterior | Comparison

_MOST_PLOTTED, _DOTS_PER_INCH = 8, 100


def write(folder: Path, result: Result, data: Mapping[str, Any], options: argparse.Namespace) -> list[str]:
    """Returns the reasons not to trust the result."""
    facts = _write(folder, result, options.plots)
    _write_levels(folder, data)
    run = {"model": options.model, "version": VERSION} | ({"seed": options.seed} if "seed" in options else {})
    _write_json(folder / VERDICT, {"ok": not facts["trouble"]} | facts | run)
    return list(facts["trouble"])


def is_interrupted(result: Result) -> bool:
    if isinstance(result, Comparison):
        return is_interrupted(result.laplace)
    return isinstance(result, Posterior) and result.interrupted


def data_read(result: Result) -> set[str]:
    return (result.fit if isinstance(result, Comparison) else result)._problem.data_read


def _write(folder: Path, result: Result, plots: bool) -> dict[str, Any]:
    folder.mkdir(exist_ok=True)
    (folder / "summary.txt").write_text(f"{result}\n", "utf-8")
    if isinstance(result, Fit):
        return _write_fit(folder, result, plots)
    if isinstance(result, Posterior):
        return _write_posterior(folder, result, plots)
    return _write_comparison(folder, result, plots)


def _write_fit(folder: Path, fit: Fit, plots: bool) -> dict[str, Any]:
    fit.save(folder / "fit.tmbpy")
    _write_table(folder / "estimates.csv", fit.summary(0.95))
    if plots and (names := list(dict.fromkeys(label.partition("[")[0] for label in fit.joint_labels))):
        fit.plot(names[:_MOST_PLOTTED]).savefig(folder / "estimates.png", dpi=_DOTS_PER_INCH)
    trouble = [f"the fit did not converge: {fit.diagnosis}"] * (not fit.converged)
    trouble += [f"the Laplace approximation is unreliable: {fit.caveat}"] * bool(fit.caveat)
    try:
        if fit.report:
            _write_json(folder / "report.json", fit.report)
    except TemplateError as error:
        trouble.append(f"the template failed while it made its REPORTs: {error}")
    return {"trouble": trouble} | {name: getattr(fit, name) for name in ("converged", "nll", "aic", "df", "on_bounds")}


def _write_posterior(folder: Path, posterior: Posterior, plots: bool) -> dict[str, Any]:
    posterior.save(folder / "posterior.tmbpy")
    summary = posterior.summary()
    _write_table(folder / "summary.csv", summary)
    draws = posterior.elements(summary.index[headline_rows(summary)])
    chain, draw = np.indices(posterior.sample_stats["diverging"].shape)
    # With a dot in front, as R's posterior package has them, they cannot be taken for parameters.
    columns = {".chain": chain + 1, ".iteration": draw + 1} | draws
    write_csv(pd.DataFrame({name: values.ravel() for name, values in columns.items()}), folder / "draws.csv")
    if plots:
        posterior.plot_trace(_plotted(posterior)).savefig(folder / "trace.png", dpi=_DOTS_PER_INCH)
        posterior.plot_pairs(_plotted(posterior)).savefig(folder / "pairs.png", dpi=_DOTS_PER_INCH)
    return {name: getattr(posterior, name) for name in ("trouble", "divergences", "warmup", "pareto_k", "seconds")}


def _write_comparison(folder: Path, comparison: Comparison, plots: bool) -> dict[str, Any]:
    _write_table(folder / "comparison.csv", comparison.table.set_axis(comparison.table.columns.map(" ".join), axis=1))
    if plots:
        comparison.plot(_plotted(comparison.full)).savefig(folder / "pairs.png", dpi=_DOTS_PER_INCH)
    parts = {name: _write(folder / name, getattr(comparison, name), plots) for name in ("fit", "full", "laplace")}
    trouble = [f"{name}: {line}" for name, facts in parts.items() for line in facts["trouble"]]
    trouble += [f"the two posteriors disagree about {listed(comparison.disagreements)}"] * (not comparison.agree)
    return {"trouble": trouble, "disagreements": comparison.disagreements} | parts


def _plotted(posterior: Posterior) -> list[str]:
    return list(posterior.elements())[:_MOST_PLOTTED]


def _write_levels(folder: Path, data: Mapping[str, Any]) -> None:
    """Which label each code stands for."""
    rows = []
    for name, column in data.items():
        if (factor := to_categorical(column)) is not None or (factor := to_labels(column)) is not None:
            rows += [(name, code, label) for code, label in enumerate(factor.categories)]
    if rows:
        write_csv(pd.DataFrame(rows, columns=["factor", "code", "label"]), folder / "levels.csv")


def _write_table(file: Path, table: pd.DataFrame) -> None:
    write_csv(table.reset_index(names="name"), file)


def _write_json(file: Path, content: Any) -> None:
    file.write_text(json.dumps(_plain(content), indent=1, allow_nan=False) + "\n")


def _plain(value: Any) -> Any:
    """JSON has no number that is not finite."""
    if isinstance(value, scipy.sparse.csc_array):
        entries = value.tocoo()
        value = {"shape": list(entries.shape), "rows": entries.row, "columns": entries.col, "values": entries.data}
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
