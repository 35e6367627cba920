"""Data sets that the template simulates at the estimates."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from tmbpy.arrays import named_values
from tmbpy.errors import InputError, whole_number
from tmbpy.fitting.solution import Solution
from tmbpy.seeds import template_seed
from tmbpy.values import same_numbers


class Simulation(NamedTuple):
    data: dict[str, Any]  # the entries that change
    effects: dict[str, Any]  # the random effects that were drawn with them, as far as they are reported


def simulations(
    solution: Solution, source: int | Iterable[Mapping[str, Any]], seed: int | None
) -> Iterable[Simulation]:
    """`source` is how many to make, or else the data sets themselves."""
    problem = solution.problem
    fixed_reports: dict[str, Any] = {}
    if not isinstance(source, Iterable):
        seeds = np.random.SeedSequence(seed).spawn(whole_number("simulations", source, 1))
        source = (problem.report(solution.point, template_seed(each)) for each in seeds)
        fixed_reports = problem.report(solution.point)
    effects, read = {name for name, block in problem.blocks.items() if block.random}, problem.data_read
    for given in source:
        # What is reported just the same without the SIMULATE blocks was not simulated.
        drawn = {
            name: value
            for name, value in named_values("a simulation", given).items()
            if name in read | effects and not (name in fixed_reports and same_numbers(value, fixed_reports[name]))
        }
        if not drawn.keys() & read:
            raise InputError(
                "nothing is simulated: a SIMULATE block must draw the data, and REPORT them under their own names"
            )
        yield Simulation(*({name: drawn[name] for name in drawn.keys() & names} for names in (read, effects)))
