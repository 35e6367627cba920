"""`compare`: the maximum likelihood fit beside NUTS with and without the Laplace approximation."""

import time
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tmbpy import plots
from tmbpy.errors import InputError, listed
from tmbpy.fitting.fit import Fit, inputs_of
from tmbpy.fitting.method import Method
from tmbpy.fitting.recording import Recording
from tmbpy.fitting.solution import solve
from tmbpy.inputs import Bounds, Named, name_list
from tmbpy.model import ModelLike, compile
from tmbpy.sampling.posterior import Posterior
from tmbpy.sampling.sample import sample
from tmbpy.tables import as_text, headline_rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# A gap counts if it is beyond both: so many Monte Carlo errors, and this share of a posterior standard deviation.
_SIGNIFICANT, _MATERIAL = 4, 0.1


def compare(
    model: ModelLike | Fit,
    data: Any = None,
    parameters: Named | None = None,
    *,
    random: Iterable[str] | None = None,
    map: Named | None = None,
    bounds: Bounds | None = None,
    **options: Any,
) -> "Comparison":
    """Fits the model and samples it both ways. The `options` are those of `sample`."""
    if "laplace" in options:
        raise InputError("compare samples both with and without `laplace`")
    model = model if isinstance(model, Fit) else compile(model)
    random = None if random is None else name_list(random)  # an iterator would serve only the first run
    began = time.perf_counter()
    recording = Recording.of(inputs_of(model, data).updated(parameters, random, map, bounds), Method())
    (solution := solve(recording)).warn_unless_converged()
    mle = Fit(solution)
    seconds = time.perf_counter() - began
    run = partial(sample, model, data, parameters, random=random, map=map, bounds=bounds, **options)
    if (full := run(laplace=False)).interrupted:
        raise KeyboardInterrupt("the comparison was interrupted before its second posterior")
    return Comparison(mle, seconds, full, run(laplace=True) if recording.problem.random.size else full)


class Comparison:
    """The three results, as `fit`, `full` and `laplace`, and how they compare."""

    def __init__(self, mle: Fit, fit_seconds: float, full: Posterior, laplace: Posterior) -> None:
        self.fit, self.full, self.laplace = mle, full, laplace
        estimates = mle.summary()
        rows = headline_rows(estimates)
        summaries = full.summary()[rows], laplace.summary()[rows]
        #: The quantities whose mean or standard deviation differs between the two posteriors.
        self.disagreements = list(estimates.index[rows][_differ(*summaries)])
        self.agree = not self.disagreements

        fixed = estimates["kind"][rows] == "fixed"
        parts = {"MLE": _with_timing(estimates[rows][["estimate", "std_error"]], fit_seconds, np.nan)}
        for name, posterior, summary in zip(("full NUTS", "Laplace NUTS"), (full, laplace), summaries, strict=True):
            parts[name] = _with_timing(summary[["mean", "sd"]], posterior.seconds, summary["ess_bulk"][fixed].min())
        if laplace is full:
            del parts["Laplace NUTS"]
        #: Estimates by method, above each method's time, smallest bulk ESS of a fixed effect, and their ratio.
        self.table = pd.concat(parts, axis=1)

    def plot(self, names: Iterable[str] | None = None) -> "Figure":
        """Both posteriors' pairs, overlaid, with QQ plots on the diagonal."""
        names = None if names is None else name_list(names)
        return plots.overlaid_pairs(self.full.elements(names), self.laplace.elements(names))

    def __repr__(self) -> str:
        verdict = "agree" if self.agree else f"DISAGREE about {listed(self.disagreements)}"
        lines = [f"The full and the Laplace posterior {verdict}"]
        if self.laplace is self.full:
            lines = ["The model has no free random effects, so there is no Laplace approximation to compare"]
        lines += [f"  - MLE: NOT CONVERGED, {self.fit.diagnosis}"] * (not self.fit.converged)
        lines += [f"  - full NUTS: {line}" for line in self.full.trouble]
        lines += [f"  - Laplace NUTS: {line}" for line in self.laplace.trouble if self.laplace is not self.full]
        return "\n".join([*lines, as_text(self.table, missing="")])


def _differ(full: pd.DataFrame, laplace: pd.DataFrame) -> Any:
    mean_error = np.hypot(full["mcse_mean"], laplace["mcse_mean"])
    sd_error = full["sd"] * np.sqrt(1 / full["ess_tail"] + 1 / laplace["ess_tail"])
    differs = np.zeros(len(full), bool)
    for moment, error in (("mean", mean_error), ("sd", sd_error)):
        gap = (full[moment] - laplace[moment]).abs()
        differs |= ((gap > _SIGNIFICANT * error) & (gap > _MATERIAL * full["sd"])).to_numpy()
    return differs


def _with_timing(table: pd.DataFrame, seconds: float, ess: float) -> pd.DataFrame:
    timing = {"seconds": round(seconds, 3), "smallest ESS": np.round(ess), "ESS per second": np.round(ess / seconds, 1)}
    return pd.concat([table, pd.DataFrame({table.columns[0]: timing})])
