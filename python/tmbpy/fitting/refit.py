"""Fits again from a solution, after a change to the data, the start values, the map or the bounds."""

from dataclasses import replace
from typing import Any

from tmbpy.arrays import named_values
from tmbpy.errors import InputError
from tmbpy.fitting.recording import Recording
from tmbpy.fitting.solution import Solution, solve
from tmbpy.inputs import Bounds, Named, convert_all


def refit(
    solution: Solution, data: Any, parameters: Named | None, map: Named | None, bounds: Bounds | None
) -> Solution:
    old = solution.problem
    given, map, bounds = convert_all("parameters", parameters), named_values("map", map), named_values("bounds", bounds)
    for name, codes in map.items():
        if codes is None and name not in old.inputs.map:
            raise InputError(f"map[{name!r}] is None, which lifts a map, but the fit has none for it; -1 fixes it")
    estimates = old.split(solution.quantities.values)
    # An element that is now fixed stays at its estimate, unless it is given a value.
    newly_fixed = {name: estimates[name] for name, codes in map.items() if codes is not None and name in old.blocks}
    if given or map or bounds:
        inputs = old.inputs.with_data(data).updated(newly_fixed | given, None, _kept(map), _kept(bounds))
        inputs = replace(inputs, map=_kept(inputs.map, map), bounds=_kept(inputs.bounds, bounds))
        recording = Recording.of(inputs, solution.method)
    else:
        recording = solution.recording.with_data(data)

    problem, start = recording.problem, recording.start.copy()
    for name in problem.blocks.keys() & old.blocks.keys() - given.keys():
        if problem.shapes[name] == old.shapes[name]:
            problem.fill(start, name, estimates[name])
    alike = not given and problem.fixed_labels == old.fixed_labels and solution.optimum.is_strict_minimum
    return solve(recording, start, solution.optimum.curvature if alike else None)


def _kept(entries: dict[str, Any], changes: dict[str, Any] | None = None) -> dict[str, Any]:
    """Without those that the changes, or else the entries themselves, lift with None."""
    changes = entries if changes is None else changes
    return {name: value for name, value in entries.items() if changes.get(name, value) is not None}
