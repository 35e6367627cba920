"""The result of `sample`."""

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import special

from tmbpy import pareto, plots
from tmbpy.arrays import Array
from tmbpy.errors import InputError, TemplateError, suggestion
from tmbpy.extras import require
from tmbpy.inputs import name_list
from tmbpy.resources import FilePath
from tmbpy.sampling import diagnostics, trouble
from tmbpy.sampling.saved import write_posterior
from tmbpy.sampling.trace import Run
from tmbpy.seeds import template_seed
from tmbpy.tables import brief, element_positions, quantity_table
from tmbpy.values import as_numbers

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LOG_LIKELIHOOD_NAMES = ("log_lik", "log_likelihood")


class Posterior:
    """Draws from a posterior, with their diagnostics. `print` it to see the verdict first."""

    def __init__(self, run: Run, reported: list[str] | None = None) -> None:
        self._run, self._reported = run, reported
        self._problem, self._settings, self._values = run.problem, run.settings, run.values
        self.model = run.problem.inputs.model
        #: By name, for parameters and ADREPORTs: (chain, draw, *shape).
        self.draws = self._problem.split(self._values)
        #: The sampler's statistics, under ArviZ's names: (chain, draw).
        self.sample_stats = dict(run.statistics)
        self.divergences = int(self.sample_stats["diverging"].sum())
        self.warmup = run.warmup
        #: All but compiling: recording, finding the mode, warm-up and sampling.
        self.seconds = run.seconds
        self.interrupted = self._values.shape[1] < int(run.settings.draws)

        self.laplace = run.log_weights is not None
        #: With `laplace`: importance weights toward the exact posterior, (chain, draw), and the shape of their tail.
        self.weights: Array | None = None if run.log_weights is None else special.softmax(run.log_weights)
        self.pareto_k = None if run.log_weights is None else pareto.pareto_k(run.log_weights)

    def __reduce__(self) -> tuple[Any, ...]:
        return Posterior, (self._run, self._reported)  # `draws` has views, which a pickle would copy

    def save(self, path: FilePath) -> None:
        """Writes the draws, the template and the data to one file, which `tmbpy.load` opens."""
        if self.model.trusted:
            with contextlib.suppress(TemplateError):  # no reason to lose the draws
                self._report_names()
        write_posterior(path, self._run, self._reported)

    def _report_names(self) -> list[str]:
        if self._reported is None:
            self._reported = list(self._problem.report(self._values[0, 0][self._problem.input_elements]))
        return self._reported

    def summary(self) -> pd.DataFrame:
        """A row for each element of the fixed effects, the ADREPORTs and the random effects."""
        return self._summary.copy()

    @cached_property
    def _summary(self) -> pd.DataFrame:
        return quantity_table(self._problem, diagnostics.summarise(np.moveaxis(self._values, 2, 0)))

    @property
    def efficiency(self) -> float:
        """The smallest bulk ESS per second, among the parameters that NUTS sampled."""
        sampled = self._summary["kind"].isin(["fixed"] if self.laplace else ["fixed", "random"])
        return float(self._summary["ess_bulk"][sampled].min()) / self.seconds

    @property
    def trouble(self) -> list[str]:
        """What is wrong with the run and what to try; empty if the diagnostics find nothing."""
        return self._trouble(self._summary)

    def _quick_trouble(self) -> list[str]:
        """As `trouble`, but ranks only the fixed effects and whichever others mix worst, which takes far less time."""
        draws, chosen = np.moveaxis(self._values, 2, 0), self._problem.kinds == "fixed"
        if draws.shape[2] >= diagnostics.FEWEST_DRAWS:
            with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
                rhat = np.nan_to_num(diagnostics.plain_rhat(diagnostics.split(draws)))
            worst = np.argsort(-rhat)[:20]
            chosen[worst[rhat[worst] > 1.005]] = True
        if not chosen.any():
            chosen[0] = True
        table = pd.DataFrame(diagnostics.summarise(draws[chosen]), index=list(compress(self._problem.labels, chosen)))
        return self._trouble(table.assign(kind=self._problem.kinds[chosen]))

    def _trouble(self, table: pd.DataFrame) -> list[str]:
        chains, draws = self._values.shape[:2]
        return [
            *[f"sampling was interrupted after {draws} of {self._settings.draws} draws a chain"] * self.interrupted,
            *[f"{draws} draws a chain are too few to diagnose"] * (draws < diagnostics.FEWEST_DRAWS),
            *trouble.of_transitions(self.sample_stats, self._settings, "random" in self._problem.kinds),
            *trouble.of_mixing(table, chains),
            *trouble.of_weights(self.pareto_k),
        ]

    def reports(self, names: Iterable[str] | None = None) -> dict[str, Array]:
        """The REPORTs that are numbers or arrays at every draw, or only those named: (chain, draw, *shape)."""
        return self._run_template(names, None)

    def simulate(self, seed: int | None = None, names: Iterable[str] | None = None) -> dict[str, Array]:
        """Posterior predictive draws: as `reports`, with the SIMULATE blocks run."""
        return self._run_template(names, np.random.SeedSequence(seed))

    def _run_template(self, names: Iterable[str] | None, seeds: np.random.SeedSequence | None) -> dict[str, Array]:
        grid, results = self._values.shape[:2], dict[str, Array]()
        for at in np.ndindex(grid):
            seed = template_seed(seeds.spawn(1)[0]) if seeds else None
            report = self._problem.report(self._values[at][self._problem.input_elements], seed)
            if not any(at):
                results = {name: np.empty(grid + np.shape(report[name])) for name in _arrays_among(report, names)}
            for name, values in results.items():
                if name not in report or np.shape(report[name]) != values.shape[2:]:
                    raise InputError(f"REPORT({name}) changes its shape between draws; choose others with `names`")
                values[at] = report[name]
        return results

    def to_arviz(
        self,
        *,
        log_likelihood: str | None = None,
        dims: Mapping[str, Sequence[str]] | None = None,
        coords: Mapping[str, Any] | None = None,
    ) -> Any:
        """An ArviZ DataTree. `dims` and `coords` name the dimensions, which are otherwise `u_dim_0` and so on.

        A REPORT or ADREPORT called `log_lik` or `log_likelihood`, or as given, becomes the pointwise log likelihood.
        """
        arviz = require("arviz_base", "to_arviz()")
        # ArviZ would drop a variable with the name of one of its dimensions.
        draws = {name + "_" * (name in ("chain", "draw")): values for name, values in self.draws.items()}
        reported = [*draws, *self._report_names()]
        name = log_likelihood or next((name for name in _LOG_LIKELIHOOD_NAMES if name in reported), None)
        statistics = self.sample_stats | ({} if self.weights is None else {"importance_weight": self.weights})
        groups = {"posterior": draws, "sample_stats": statistics}
        if name:
            groups["log_likelihood"] = {name: draws.pop(name)} if name in draws else self.reports(name)
        return arviz.from_dict(groups, dims=dims, coords=coords, attrs={"/": {"inference_library": "tmbpy"}})

    def elements(self, names: Iterable[str] | None = None) -> dict[str, Array]:
        """Scalar draws, (chain, draw), by labels such as "beta[1]". By default the free fixed effects."""
        return {
            label: self._values[..., position] for label, position in element_positions(self._problem, names).items()
        }

    def plot_trace(self, names: Iterable[str] | None = None) -> "Figure":
        """Each chain's density and path, with the divergences marked."""
        return plots.trace(self.elements(names), self.sample_stats["diverging"])

    def plot_pairs(self, names: Iterable[str] | None = None) -> "Figure":
        """A scatter plot of each pair, with the divergences marked."""
        return plots.pairs(self.elements(names), self.sample_stats["diverging"])

    def plot_priors(self, names: Iterable[str] | None = None) -> "Figure":
        """Each parameter's posterior over its prior, which is taken with the others at their medians."""
        problem = self._problem
        medians = np.median(self._values[..., problem.input_elements], axis=(0, 1))
        inputs = {element: number for number, element in enumerate(problem.input_elements)}
        positions = element_positions(problem, names)

        def log_prior(label: str, value: float) -> float:
            if positions[label] not in inputs:
                raise InputError(f"{label} is not a free parameter, so it has no prior of its own")
            point = medians.copy()
            point[inputs[positions[label]]] = value
            return problem.native.log_prior(point)

        return plots.priors(self.elements(names), log_prior)

    def __repr__(self) -> str:
        chains, draws = self._values.shape[:2]
        found = self.trouble
        verdict = "TROUBLE" if found else "the diagnostics find no trouble"
        lines = [
            f"{'Laplace' if self.laplace else 'Full'} NUTS: {verdict}",
            *(f"  - {line}" for line in found),
            f"{chains} chains of {draws} draws after {self.warmup} of warm-up   {self.divergences} divergences   "
            f"{self.seconds:.3g} s   {self.efficiency:.0f} ESS/s"
            + ("" if self.pareto_k is None else f"   Pareto k {self.pareto_k:.2f}"),
            brief(self._summary.drop(columns=["50%", "mcse_mean"]).round({"ess_bulk": 0, "ess_tail": 0, "r_hat": 3})),
        ]
        return "\n".join(lines)


def _arrays_among(report: Mapping[str, Any], names: Iterable[str] | None) -> list[str]:
    arrays = [name for name, value in report.items() if as_numbers(value) is not None]
    chosen = arrays if names is None else name_list(names)
    for name in chosen:
        if name not in report:
            raise InputError(f"the template does not REPORT {name!r}{suggestion(name, report)}")
        if name not in arrays:
            raise InputError(f"REPORT({name}) is text, a list or a sparse matrix, but draws need a number or an array")
    return chosen
