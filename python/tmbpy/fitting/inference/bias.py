"""Means over the random effects, given the data, in place of values at their mode."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from tmbpy import _core
from tmbpy.errors import suggestion
from tmbpy.fitting.solution import Solution
from tmbpy.tables import elements


class BiasCorrected(Mapping[str, Any]):
    """By name, for ADREPORTs and parameters. Each is computed by the epsilon method when it is first asked for."""

    def __init__(self, solution: Solution, known: dict[str, Any]) -> None:
        self._solution, self._shapes = solution, solution.problem.shapes
        self._known = known

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(f"there is no parameter or ADREPORT {name!r}{suggestion(str(name), self)}")
        if name not in self._known:
            solution = self._solution
            solution.problem.inputs.model.require_trust(f"bias_corrected[{name!r}]")
            chosen = elements(solution.problem, name).ravel("F")
            values = solution.quantities.values[chosen]
            problem, point = solution.with_profiled_outside()
            if problem.random.size and chosen.size:
                values = _core.bias_corrected(problem.native, point, chosen.tolist())
            self._known[name] = np.reshape(values, self._shapes[name], order="F")[()]
        return self._known[name]

    def __contains__(self, name: object) -> bool:
        return name in self._shapes

    def __iter__(self) -> Iterator[str]:
        return iter(self._shapes)

    def __len__(self) -> int:
        return len(self._shapes)

    def __repr__(self) -> str:
        return f"BiasCorrected({', '.join(self)})"
