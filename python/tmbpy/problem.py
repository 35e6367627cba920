"""A template recorded with its data, and the translation between its flat vectors and the user's names."""

import copy
import math
import warnings
from collections.abc import Iterable, Mapping, Set
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tmbpy import _core
from tmbpy.arrays import Array
from tmbpy.errors import InputError, LoadError, TemplateError, TemplateWarning, listed, nearest, suggestion
from tmbpy.index_faults import index_faults
from tmbpy.inputs import Inputs
from tmbpy.layout import Layout
from tmbpy.priors import Prior
from tmbpy.values import from_datum, to_datum


class Problem:
    """With `priors`, even if empty, this is the posterior: see Arguments::posterior in the core.

    The data in `updatable` are inputs of the tape, so a point has them too. For `observation`, see Arguments.
    Given its `layout`, or after pickling, it is recorded only when `native` is needed.
    """

    def __init__(
        self,
        inputs: Inputs,
        priors: Mapping[str, Prior] | None = None,
        *,
        reml: Set[str] = frozenset(),
        profile: Set[str] = frozenset(),
        updatable: Set[str] = frozenset(),
        observation: str = "",
        layout: Layout | None = None,
    ) -> None:
        self.inputs, self.priors, self.reml, self.profile = inputs, priors, reml, profile
        self._updatable, self._observation = updatable, observation
        self._native = None if layout else self._record()
        self._all_blocks, self.shapes, self.fixed, self.random = layout or Layout.of(self.native)
        self.blocks = {name: block for name, block in self._all_blocks.items() if not block.updatable}
        if not layout:
            self._check_names(priors or {})
            if inputs.normalize is not None:
                self._check_flag(inputs.normalize)
            _pass_on(self.native.warnings)

    @property
    def native(self) -> _core.Problem:
        if self._native is None:
            layout = Layout.of(native := self._record())
            if (layout.blocks, layout.shapes) != (self._all_blocks, self.shapes):
                raise LoadError(
                    f"{self.inputs.model.source} does not have the parameters and ADREPORTs that were saved"
                )
            self._native = native
        return self._native

    def _record(self) -> _core.Problem:
        inputs = self.inputs
        arguments = _arguments(inputs.as_parameters(self._updatable), self.priors)
        arguments.integrated, arguments.profiled = set(self.reml), set(self.profile)
        arguments.updatable, arguments.observation = set(self._updatable), self._observation
        try:
            return _core.Problem(inputs.model.library(), arguments)
        except TemplateError as error:
            error.args = ("\n".join([str(error), *index_faults(str(error), inputs)]),)
            raise

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_native": None}

    def with_inputs(self, inputs: Inputs) -> Self:
        """The same tape, for inputs that differ only in their updatable data."""
        other = copy.copy(self)
        other.inputs, other._native = inputs, self.native
        return other

    @cached_property
    def data_read(self) -> set[str]:
        return self.native.data_read | (self._all_blocks.keys() - self.blocks.keys())

    @property
    def size(self) -> int:
        """The number of the quantities' elements."""
        return sum(map(math.prod, self.shapes.values()))

    @property
    def inner_names(self) -> list[str]:
        """Of the parameters with free elements in the inner problem: random effects, and those in reml and profile."""
        return [name for name, block in self.blocks.items() if block.random and block.input_count]

    def marginal(self) -> _core.Objective:
        """A new objective in the fixed effects, with a warm start of its own."""
        if self.random.size:
            return _core.Laplace(self.native)
        return (_core.Joint if len(self.blocks) == len(self._all_blocks) else _core.JointGivenData)(self.native)

    @cached_property
    def labels(self) -> list[str]:
        """Of the quantities' elements, such as "u[2, 0]", in column-major order."""
        return [
            f"{name}{list(index[::-1])}" if index else name
            for name, shape in self.shapes.items()
            if all(shape)
            for index in np.ndindex(shape[::-1])
        ]

    @cached_property
    def kinds(self) -> NDArray[np.str_]:
        """Whether each element is "fixed", "random" or "derived"."""
        kinds = [
            "random" if block.random and name not in self.reml | self.profile else "fixed"
            for name, block in self.blocks.items()
        ]
        kinds += ["derived"] * (len(self.shapes) - len(kinds))
        return np.repeat(np.array(kinds, str), [math.prod(shape) for shape in self.shapes.values()])

    @cached_property
    def input_elements(self) -> NDArray[np.intp]:
        """For each free parameter, the first element that has its value."""
        inputs, first = np.unique(
            np.concatenate([[-1], *(block.inputs for block in self.blocks.values())]), return_index=True
        )
        return first[inputs >= 0] - 1

    @cached_property
    def fixed_labels(self) -> list[str]:
        return [self.native.input_name(position) for position in self.fixed]

    def input_names(self, inputs: Iterable[int]) -> str:
        """For a sentence, which has room for the first few."""
        return listed(self.native.input_name(input) if k < 5 else "" for k, input in enumerate(inputs))

    def fill(self, point: Array, name: str, values: Array) -> None:
        """Writes a parameter or updatable data into a point. Elements that share an input give it their mean."""
        inputs, flat = self._all_blocks[name].inputs, np.ravel(values, "F")
        if len(flat) != len(inputs):
            raise InputError(f"{name} has {len(inputs)} elements, but is given {len(flat)}")
        free, which = np.unique(inputs[inputs >= 0], return_inverse=True)
        point[free] = np.bincount(which, flat[inputs >= 0]) / np.bincount(which)

    def split(self, flat: Array) -> dict[str, Any]:
        """Names and shapes the last axis, which runs over the quantities' elements. Scalars come out as floats."""
        parts, start = {}, 0
        leading = flat.ndim - 1
        for name, shape in self.shapes.items():
            part = flat[..., start : (start := start + math.prod(shape))].reshape(flat.shape[:-1] + shape[::-1])
            parts[name] = part.transpose(*range(leading), *reversed(range(leading, part.ndim)))[()]
        return parts

    def report(self, point: Array, seed: int | None = None) -> dict[str, Any]:
        reports, messages = self.native.report(point, seed)
        _pass_on(messages)
        return {name: from_datum(datum) for name, datum in reports}

    def _check_flag(self, flag: str) -> None:
        if flag not in self.native.data_read:
            raise InputError(
                f"normalize names {flag!r}, which the template does not read" + suggestion(flag, self.native.data_read)
            )
        if self.priors is not None:
            raise InputError(
                f"a model with normalize={flag!r} cannot be sampled; let the template normalise its densities, "
                "as GMRF(Q) does"
            )
        if not self.random.size:
            raise InputError("normalize needs random effects, and the model has none")

    def _check_names(self, priors: Mapping[str, Prior]) -> None:
        inputs = self.inputs
        named = {"random": inputs.random or (), "map": inputs.map, "priors": priors, "bounds": inputs.bounds}
        for argument, names in (named | {"reml": self.reml, "profile": self.profile}).items():
            if unknown := sorted(set(names) - self.blocks.keys()):
                raise InputError(
                    f"{argument} names {unknown[0]!r}, which is not a parameter of the template"
                    + suggestion(unknown[0], self.blocks)
                )
        # Unread entries are allowed, as in TMB, unless they look meant for something that took its default.
        _check_misspelt("parameters", inputs.parameters.keys() - self.shapes, self.blocks.keys() - inputs.parameters)
        _check_misspelt("data", inputs.data.keys() - self.data_read, self.native.data_defaulted)


def _pass_on(messages: set[str]) -> None:
    for message in sorted(messages):
        warnings.warn(message, TemplateWarning, stacklevel=4)


def _check_misspelt(argument: str, unread: set[str], defaulted: set[str]) -> None:
    for name in sorted(unread):
        if match := nearest(name, defaulted, cutoff=0.8):
            raise InputError(f"the template does not read {argument}[{name!r}]; did you mean {match!r}?")


def _arguments(inputs: Inputs, priors: Mapping[str, Prior] | None) -> _core.Arguments:
    bounds = dict(inputs.bounds)
    for name, prior in (priors or {}).items():
        if not isinstance(prior, Prior):
            raise TypeError(f"priors[{name!r}] must be a distribution from tmbpy.priors, not a {type(prior).__name__}")
        (lower, upper), (low, high) = bounds.get(name, (-np.inf, np.inf)), prior.parameter_support()
        bounds[name] = np.maximum(lower, low), np.minimum(upper, high)

    arguments = _core.Arguments()
    arguments.data = {name: to_datum(value) for name, value in inputs.data.items()}
    arguments.parameters, arguments.map = inputs.parameters, inputs.map
    arguments.random = None if inputs.random is None else set(inputs.random)
    arguments.lower = {name: lower for name, (lower, _) in bounds.items()}
    arguments.upper = {name: upper for name, (_, upper) in bounds.items()}
    arguments.normalize = inputs.normalize or ""
    arguments.posterior = priors is not None
    arguments.log_priors = {name: prior.formula() for name, prior in (priors or {}).items()}
    return arguments
