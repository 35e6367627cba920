"""One-step-ahead residuals, which are independent standard normals if the model is right."""

import warnings
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, DTypeLike
from scipy import special

from tmbpy import plots
from tmbpy.arrays import Array, named_array
from tmbpy.errors import ConvergenceWarning, InputError, listed, suggestion
from tmbpy.fitting.checking import one_step
from tmbpy.fitting.checking.predictions import Positions, Predictions, with_observations_free
from tmbpy.fitting.solution import Solution
from tmbpy.tables import as_html, as_text
from tmbpy.values import as_numbers

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ResidualMethod: TypeAlias = Literal[
    "oneStepGaussianOffMode", "oneStepGaussian", "fullGaussian", "oneStepGeneric", "cdf"
]
Range: TypeAlias = tuple[float | None, float | None]


class Residuals:
    def __init__(self, name: str, method: str, shape: tuple[int, ...], table: pd.DataFrame) -> None:
        self.name, self.method = name, method
        #: A row for each observation that was predicted, in that order and indexed by its flat position.
        self.table = table
        flat = np.full(np.prod(shape, dtype=int), np.nan)
        flat[table.index] = table["residual"]
        #: The residuals in the observations' shape; NaN where there is none.
        self.values: Array = flat.reshape(shape, order="F")

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Any:
        return np.array(self.values, dtype) if copy else np.asarray(self.values, dtype)

    def plot(self) -> "Figure":
        """A normal QQ plot, and the residuals in their order."""
        return plots.residuals(self.name, self.table["residual"].to_numpy())

    def _heading(self) -> list[str]:
        residuals = self.table["residual"].dropna()
        lag = f"   lag-1 correlation {residuals.autocorr():.3f}" if residuals.nunique() > 3 else ""
        return [
            f"Residuals of {self.name} by {self.method}",
            f"{len(residuals)} residuals   mean {residuals.mean():.3f}   sd {residuals.std():.3f}{lag}",
        ]

    def __repr__(self) -> str:
        return "\n".join([*self._heading(), as_text(self.table.head())])

    def _repr_html_(self) -> str:
        return as_html(self._heading(), self.table.head())


def residuals(
    solution: Solution,
    observation: str,
    indicator: str | None,
    method: ResidualMethod | None,
    discrete: bool | None,
    support: ArrayLike | None,
    range: Range | None,
    subset: ArrayLike | None,
    conditional: ArrayLike | None,
    seed: int | None,
) -> Residuals:
    problem = solution.problem
    if observation not in problem.data_read:
        raise InputError(f"the template reads no data {observation!r}{suggestion(observation, problem.data_read)}")
    values = as_numbers(problem.inputs.data[observation])
    if values is None:
        raise InputError(f"residuals need an array of numbers, which data[{observation!r}] is not")
    order, given = _order(observation, values.ravel("F"), subset, conditional)
    observed = values.ravel("F")[order]
    allowed = _support(observation, observed, method, discrete, support, range)
    on_atom = np.isin(observed, allowed.atoms) | allowed.whole
    method = _method(method, indicator, bool(allowed.whole or allowed.atoms.size))

    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        if method == "fullGaussian":
            if indicator is None and len(order) + len(given) < np.isfinite(values).sum():
                raise InputError("leaving out what is in neither `subset` nor `conditional` needs an indicator")
            free = with_observations_free(solution, observation, indicator, order, given, "random")
            columns = one_step.full_gaussian(free, observation, observed)
        elif indicator is None:
            hint = "; if its whole numbers are rounded measurements, discrete=False needs none" * allowed.whole
            raise InputError(f"{method} needs the name of a DATA_VECTOR_INDICATOR of {observation}{hint}")
        else:
            predictions = Predictions(solution, observation, indicator, order, given, tails=method == "cdf")
            if method == "oneStepGaussianOffMode":
                columns = one_step.gaussian_off_mode(predictions, observed)
            elif method == "oneStepGaussian":
                columns = one_step.gaussian(predictions, observed)
            elif method == "cdf":
                columns = one_step.from_tails(predictions, observed, on_atom)
            else:
                columns = one_step.generic(predictions, observed, allowed)

    total = columns.pop("total", np.ones(1))
    if "cdf" in columns:
        # An observation with a probability of its own gets a uniform place within it. The nearer tail has more digits.
        share = columns["probability"] * np.random.default_rng(seed).random(len(order))
        lower, upper = np.maximum(columns["cdf"] - share, 0), columns.pop("upper") + share
        columns["residual"] = np.where(lower < upper, special.ndtri(lower), -special.ndtri(upper))
    _warn(observation, order[~np.isfinite(columns["residual"])], total)
    return Residuals(observation, method, values.shape, pd.DataFrame({"observation": observed} | columns, order))


def _order(
    name: str, flat: Array, subset: ArrayLike | None, conditional: ArrayLike | None
) -> tuple[Positions, Positions]:
    """The observations to predict, without the missing ones, and those that are known from the start."""
    given = _positions("conditional", [] if conditional is None else conditional, name, flat.size)
    order = (
        np.setdiff1d(np.arange(flat.size), given) if subset is None else _positions("subset", subset, name, flat.size)
    )
    if len(np.union1d(order, given)) < len(order) + len(given):
        raise InputError("`subset` and `conditional` together may name each observation only once")
    order = order[np.isfinite(flat[order])]
    if not order.size:
        raise InputError(f"no observation of {name} is left to predict")
    return order, given[np.isfinite(flat[given])]


def _positions(argument: str, chosen: ArrayLike, name: str, size: int) -> Positions:
    try:
        return np.arange(size)[np.ravel(chosen, "F")] if np.size(chosen) else np.arange(0)
    except IndexError:
        raise InputError(
            f"`{argument}` needs a mask of the {size} elements of {name}, or flat positions among them"
        ) from None


def _support(
    name: str,
    observed: Array,
    method: str | None,
    discrete: bool | None,
    support: ArrayLike | None,
    range: Range | None,
) -> one_step.Support:
    atoms = np.unique(named_array("support", [] if support is None else support))
    if range is not None and np.asarray(range).shape != (2,):
        raise InputError(f"range must be a pair (lower, upper), but is {range!r}")
    lower, upper = (None, None) if range is None else range
    limits = -np.inf if lower is None else float(lower), np.inf if upper is None else float(upper)
    whole, on_atom = observed == np.round(observed), np.isin(observed, atoms)
    if discrete is None:
        discrete = bool(on_atom.all() if atoms.size else whole.all())
        if discrete and method not in (None, "oneStepGeneric", "cdf"):
            raise InputError(
                f"{name} holds whole numbers, and {method} is for continuous data; say discrete=False if it is"
            )
    if discrete:
        possible = on_atom if atoms.size else whole & (limits[0] <= observed) & (observed <= limits[1])
    else:
        possible = on_atom | ((limits[0] <= observed) & (observed <= limits[1]))
    if not possible.all():
        raise InputError(
            f"{name} has the value {observed[~possible][0]:g}, which `discrete`, `support` or `range` rules out"
        )
    return one_step.Support(atoms, None if discrete and atoms.size else limits, discrete and not atoms.size)


def _method(method: ResidualMethod | None, indicator: str | None, has_atoms: bool) -> ResidualMethod:
    if method is None:
        return "oneStepGeneric" if has_atoms else "fullGaussian" if indicator is None else "oneStepGaussianOffMode"
    if method not in get_args(ResidualMethod):
        raise InputError(f"there is no method {method!r}{suggestion(str(method), get_args(ResidualMethod))}")
    if has_atoms and method not in ("oneStepGeneric", "cdf"):
        raise InputError(f"{method} is for continuous data; use oneStepGeneric or cdf")
    return method


def _warn(name: str, failed: Positions, total: Array) -> None:
    if failed.size:
        warnings.warn(
            f"{name} has no residual at {listed(map(str, failed))}: the prediction is improper there, or cannot be "
            "evaluated; `conditional` takes early observations as known, and `range` or `support` limits the values",
            ConvergenceWarning,
            stacklevel=4,
        )
    finite = total[np.isfinite(total)]
    if finite.size and not 0.8 < np.median(finite) < 1.25:
        warnings.warn(
            f"the predictions of {name} have a total probability of about {np.median(finite):.3g}, not 1; check "
            "`discrete`, `range` and `support`, and that the template's density has all its terms",
            ConvergenceWarning,
            stacklevel=4,
        )
