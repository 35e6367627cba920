"""How the parameters that are not the outer optimiser's are dealt with."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from tmbpy import _core
from tmbpy.errors import InputError, whole_number
from tmbpy.inputs import Inputs, name_list
from tmbpy.problem import Problem

_MOST_NODES = 100


@dataclass(frozen=True)
class Method:
    profile: frozenset[str] = frozenset()
    reml: frozenset[str] = frozenset()
    quadrature: int = 1  # nodes for each random effect; one is the Laplace approximation

    @classmethod
    def of(
        cls, profile: Iterable[str] | None, reml: Iterable[str] | None = None, quadrature: int | None = None
    ) -> Self:
        method = cls(
            frozenset(() if profile is None else name_list(profile)),
            frozenset(() if reml is None else name_list(reml)),
            1 if quadrature is None else whole_number("quadrature", quadrature, 1, _MOST_NODES),
        )
        if both := sorted(method.profile & method.reml):
            raise InputError(f"{both[0]!r} is in both profile and reml")
        if method.quadrature > 1 and method.profile | method.reml:
            raise InputError(
                "quadrature cannot be combined with profile or reml, which tie the random effects together"
            )
        return method

    def record(self, inputs: Inputs, updatable: frozenset[str] = frozenset()) -> Problem:
        if inputs.normalize is not None and self != Method():
            raise InputError("normalize cannot be combined with profile, reml or quadrature")
        for argument, names in {"profile": self.profile, "reml": self.reml}.items():
            if both := sorted(names & (inputs.random or frozenset())):
                raise InputError(f"{both[0]!r} is in both random and {argument}")
            if bounded := sorted(names & inputs.bounds.keys()):
                raise InputError(f"{bounded[0]!r} is in {argument}, so it cannot have bounds")
        return Problem(inputs, reml=self.reml, profile=self.profile, updatable=updatable)

    def marginal(self, problem: Problem) -> _core.Objective:
        if self.quadrature == 1 or not problem.random.size:
            return problem.marginal()
        nodes, weights = np.polynomial.hermite_e.hermegauss(self.quadrature)
        return _core.Quadrature(problem.native, nodes, weights / weights.sum())

    def title(self, problem: Problem) -> str:
        if self.reml:
            return "REML"
        if self.profile.issuperset(problem.inner_names):
            return "Maximum likelihood"
        return "Laplace" if self.quadrature == 1 else f"Quadrature ({self.quadrature} nodes)"
