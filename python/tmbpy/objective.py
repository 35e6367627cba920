"""The Laplace marginal as a function, for users who bring their own optimiser."""

import math
import threading
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tmbpy import _core
from tmbpy.arrays import Array
from tmbpy.errors import ConvergenceWarning, InputError
from tmbpy.explanation import Explanation, explain
from tmbpy.fitting.curvature import difference_hessian
from tmbpy.fitting.function import Function
from tmbpy.fitting.method import Method
from tmbpy.fitting.recording import Recording
from tmbpy.inputs import Inputs, Named
from tmbpy.model import ModelLike
from tmbpy.seeds import template_seed


class Objective:
    """TMB's MakeADFun: the negative log likelihood of the fixed effects, with the random effects integrated out.

    Where the inner problem fails, values are NaN and `diagnosis` says why. Threads may share an Objective.
    """

    def __init__(
        self,
        model: ModelLike,
        data: Any,
        parameters: Named | None = None,
        *,
        random: Iterable[str] | None = None,
        map: Named | None = None,
        profile: Iterable[str] | None = None,
        normalize: str | None = None,
    ) -> None:
        inputs = Inputs.of(model, data).updated(parameters, random, map).normalized(normalize)
        self._lock = threading.Lock()
        self._take(Recording.of(inputs, Method.of(profile)))

    def update(self, data: Any) -> None:
        """Replaces these entries of the data. Those that the template's DATA_UPDATE names need no new recording."""
        with self._lock:
            self._take(self._recording.with_data(data))

    def _take(self, recording: Recording) -> None:
        self._native = recording.marginal()
        self._recording, self._problem = recording, (problem := recording.problem)
        if isinstance(self._native, _core.Laplace):
            self._native.anchor_at(recording.start, predicts=False)
        self._shape = problem.fixed.shape
        #: The start values of the free fixed effects, in the order in which the template declares them.
        self.par: Array = recording.start[problem.fixed]
        #: The parameter that each element of `par` belongs to.
        self.names = [
            name for name, block in problem.blocks.items() if not block.random for _ in range(block.input_count)
        ]

    def __getstate__(self) -> tuple[Recording, Array]:
        return self._recording, self.par

    def __setstate__(self, state: tuple[Recording, Array]) -> None:
        self._lock = threading.Lock()
        self._take(state[0])
        self.par = state[1]

    def fn(self, par: ArrayLike | None = None) -> float:
        with self._lock:
            value = self._native.value(self._point(par))
            if not math.isfinite(value):
                self._warn()
        return value

    def gr(self, par: ArrayLike | None = None) -> Array:
        with self._lock:
            value, gradient = self._native.value_and_gradient(self._point(par))
            if not math.isfinite(value):
                self._warn()
        return gradient

    def he(self, par: ArrayLike | None = None) -> Array:
        """The Hessian. It is exact without random effects, and a difference of exact gradients with them."""
        with self._lock:
            if isinstance(self._native, _core.Joint | _core.JointGivenData):
                return self._native.hessian(self._point(par))
            return difference_hessian(Function(self._native), self._point(par))

    def report(self, par: ArrayLike | None = None) -> dict[str, Any]:
        """The REPORTs, with the random effects at their mode."""
        return self._problem.report(self._complete(par))

    def simulate(self, par: ArrayLike | None = None, seed: int | None = None) -> dict[str, Any]:
        """The REPORTs of a run that includes the SIMULATE blocks."""
        return self._problem.report(self._complete(par), template_seed(np.random.SeedSequence(seed)))

    def explain(self) -> Explanation:
        """Where the time goes: the kernels and their widths, and the Hessian's pattern and fill."""
        return explain(self._problem)

    @property
    def diagnosis(self) -> str:
        """Why the latest value was not finite; empty if it was."""
        with self._lock:
            return self._native.failure()

    def _point(self, par: ArrayLike | None) -> Array:
        point = np.asarray(self.par if par is None else par, dtype=float)
        if point.shape == self._shape:
            return point
        if point.size == 1 == self._shape[0]:
            return point.reshape(1)
        raise InputError(f"par has shape {point.shape}, but the model has {self._shape[0]} free fixed effects")

    def _complete(self, par: ArrayLike | None) -> Array:
        with self._lock:
            point = self._native.complete(self._point(par))
            if np.isnan(point).any():
                self._warn(stacklevel=4)
        return point

    def _warn(self, stacklevel: int = 3) -> None:
        if self._problem.random.size:
            warnings.warn(self._native.failure(), ConvergenceWarning, stacklevel=stacklevel)
