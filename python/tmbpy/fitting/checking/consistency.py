"""Whether the score has mean zero over simulated data, as it does if the simulation and the likelihood agree."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from tmbpy.arrays import Array, named_array
from tmbpy.errors import ConvergenceWarning, InputError
from tmbpy.fitting.checking.simulation import simulations
from tmbpy.fitting.method import Method
from tmbpy.fitting.recording import Recording
from tmbpy.fitting.solution import Solution
from tmbpy.tables import as_html, as_text

_LEVEL = 0.01


@dataclass(frozen=True)
class ScoreTest:
    p_value: float
    bias: pd.Series  #: what the scores' mean does to each estimate, to first order
    scores: Array  #: the nll's gradient for each data set

    @classmethod
    def of(cls, gradients: Sequence[Array], labels: list[str]) -> "ScoreTest":
        scores = np.reshape(gradients, (len(gradients), len(labels)))
        valid = scores[np.isfinite(scores).all(axis=1)]
        if len(valid) <= len(labels):
            raise InputError(f"{len(labels)} parameters need more simulations with a finite score than {len(valid)}")
        mean, spread = valid.mean(axis=0), valid.std(axis=0, ddof=1)
        spread[spread == 0] = np.inf
        standard = (valid - mean) / spread
        step, _, rank, _ = np.linalg.lstsq(standard.T @ standard / (len(valid) - 1), mean / spread, rcond=1e-10)
        p_value = float(special.chdtrc(rank, len(valid) * step @ (mean / spread)))
        return cls(p_value, pd.Series(-step / spread, labels), scores)


@dataclass(frozen=True)
class Consistency:
    marginal: ScoreTest  #: it fails for a poor Laplace approximation too
    joint: ScoreTest | None  #: at the simulated random effects; None unless the template reports them all
    has_random_effects: bool

    @property
    def ok(self) -> bool:
        return all(test.p_value > _LEVEL for test in (self.marginal, self.joint) if test)

    def summary(self) -> pd.DataFrame:
        tests = {"marginal_bias": self.marginal, "joint_bias": self.joint}
        return pd.DataFrame({name: test.bias for name, test in tests.items() if test})

    def _heading(self) -> list[str]:
        if self.ok:
            verdict = "ok"
        elif self.joint and self.joint.p_value > _LEVEL:
            verdict = "NOT OK, the simulation agrees with the joint likelihood, but the approximation is biased"
        elif self.has_random_effects and not self.joint:
            verdict = "NOT OK, as is to be expected unless the template simulates its random effects too"
        else:
            verdict = "NOT OK, the simulation and the likelihood disagree"
        joint = f"   joint p {self.joint.p_value:.3g}" if self.joint else ""
        return [
            f"Consistency: {verdict}",
            f"{len(self.marginal.scores)} simulations   marginal p {self.marginal.p_value:.3g}{joint}",
        ]

    def __repr__(self) -> str:
        return "\n".join([*self._heading(), as_text(self.summary())])

    def _repr_html_(self) -> str:
        return as_html(self._heading(), self.summary())


def check_consistency(solution: Solution, source: int | Iterable[Mapping[str, Any]], seed: int | None) -> Consistency:
    original = Recording.of(solution.inputs_at_optimum(), Method(quadrature=solution.method.quadrature))
    marginal, joint, labels, random = [], [], [], []
    for simulation in simulations(solution, source, seed):
        recording = original.with_data(simulation.data, simulation.data.keys())
        problem, point = recording.problem, recording.start.copy()
        if not (labels := problem.fixed_labels):
            raise InputError("the model has no free fixed effects, and so no score")
        random = problem.inner_names
        for name in simulation.effects.keys() & random:
            problem.fill(point, name, named_array(name, simulation.effects[name]))
        if random and simulation.effects.keys() >= set(random):
            joint.append(recording.joint().value_and_gradient(point)[1][problem.fixed])
        objective = recording.marginal()
        objective.restart(point)
        marginal.append(objective.value_and_gradient(point[problem.fixed])[1])
    if failed := sum(not np.isfinite(score).all() for score in marginal):
        warnings.warn(
            f"{failed} of {len(marginal)} simulations have no finite score, and are left out",
            ConvergenceWarning,
            stacklevel=3,
        )
    return Consistency(ScoreTest.of(marginal, labels), ScoreTest.of(joint, labels) if joint else None, bool(random))
