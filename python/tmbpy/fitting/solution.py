"""An optimum with the native objects that found it: what every later computation starts from."""

import threading
import warnings
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from tmbpy import _core
from tmbpy.arrays import Array
from tmbpy.errors import ConvergenceWarning, InputError, LoadError, StartError, TooLargeError
from tmbpy.fitting.curvature import Curvature
from tmbpy.fitting.function import Function, same_value
from tmbpy.fitting.method import Method
from tmbpy.fitting.optimiser import Optimum, minimise
from tmbpy.fitting.recording import Recording
from tmbpy.fitting.start_faults import start_faults
from tmbpy.fitting.verdict import faults
from tmbpy.inputs import Inputs
from tmbpy.problem import Problem

_MOST_FIXED = 10_000


@dataclass(frozen=True)
class Solution:
    """It never changes: a computation that evaluates the objective takes its own copy, from `marginal`."""

    recording: Recording
    _finder: _core.Objective | None  # None in a solution that was saved or pickled
    optimum: Optimum
    point: Array  # every input, with the random effects at their mode
    diagnosis: str
    evaluations: int
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def __reduce__(self) -> tuple[Any, ...]:
        return Solution, (self.recording, None, self.optimum, self.point, self.diagnosis, self.evaluations)

    @cached_property
    def objective(self) -> _core.Objective:
        if self._finder:
            return self._finder
        objective, saved = self.recording.marginal(), self.optimum.point.value
        objective.restart(self.point)
        value = objective.value(self.par)
        if not (self.diagnosis or same_value(saved, value)):
            raise LoadError(f"the fit was saved with an nll of {saved}, but its template now gives {value} there")
        return objective

    @property
    def problem(self) -> Problem:
        return self.recording.problem

    @property
    def method(self) -> Method:
        return self.recording.method

    @property
    def par(self) -> Array:
        return self.optimum.point.x

    def marginal(self) -> _core.Objective:
        objective = self.objective.clone()
        objective.restart(self.point)
        return objective

    def laplace(self) -> _core.Laplace | None:
        objective = self.marginal() if self.problem.random.size else None
        return objective if isinstance(objective, _core.Laplace) else None

    @cached_property
    def conditional(self) -> _core.ConditionalGaussian | None:
        objective = self._finder or self.marginal()  # a Fit asks before any other thread can see the finder
        return objective.conditional(self.par) if isinstance(objective, _core.Laplace) else None

    @cached_property
    def quantities(self) -> _core.Linearisation:
        with self._lock:  # the Gaussian's factor has a work space
            return _core.linearise(self.problem.native, self.point, self.conditional)

    def inputs_at_optimum(self) -> Inputs:
        estimates = self.problem.split(self.quantities.values)
        return self.problem.inputs.updated({name: estimates[name] for name in self.problem.blocks})

    def with_profiled_outside(self) -> tuple[Problem, Array]:
        """The problem in which profiled parameters are ordinary fixed effects, and the optimum as a point of it."""
        if not self.method.profile:
            return self.problem, self.point
        problem = replace(self.method, profile=frozenset()).record(self.inputs_at_optimum())
        return problem, problem.native.start

    def warn_unless_converged(self) -> None:
        if self.diagnosis:
            warnings.warn(f"the fit has not converged: {self.diagnosis}", ConvergenceWarning, stacklevel=3)


def solve(recording: Recording, start: Array | None = None, like: Curvature | None = None) -> Solution:
    """`start` is a complete point, and `like` the curvature at a nearby optimum."""
    problem = recording.problem
    if bounded := [name for name in problem.inputs.bounds if problem.blocks[name].random]:
        raise InputError(f"bounds names the random effect {bounded[0]!r}, but a fit integrates over all its values")
    native, fixed = problem.native, problem.fixed
    if fixed.size > _MOST_FIXED:
        raise TooLargeError(
            f"the model has {fixed.size} free fixed effects, and a fit, whose Hessian in them is dense, takes at most "
            f"{_MOST_FIXED}; should some be in `random`?"
        )
    objective = recording.marginal()
    function = Function(objective, native.lower[fixed], native.upper[fixed])
    point = np.array(recording.start if start is None else start)
    if start is not None:
        objective.restart(start)
        if not function(function.clip(start[fixed])):  # a warm start is only an offer
            point, like = recording.start.copy(), None
    try:
        optimum = minimise(function, point[fixed], native.start[fixed], like)
    except StartError as error:
        point[fixed] = function.clip(point[fixed])
        raise StartError("; ".join([str(error), *start_faults(problem, point)])) from None
    diagnosis = "; ".join(faults(optimum, problem, objective.value(optimum.point.x)))
    point = objective.complete(optimum.point.x)
    return Solution(recording, objective, optimum, point, diagnosis, function.evaluations)
