"""Finds out, in the user's names, why an objective cannot be evaluated at a point."""

import numpy as np

from tmbpy import _core
from tmbpy.arrays import Array
from tmbpy.errors import TemplateError, listed
from tmbpy.problem import Problem
from tmbpy.values import as_numbers


def start_faults(problem: Problem, point: Array) -> list[str]:
    found = []
    if (ignored := np.intersect1d(_core.ignored_inputs(problem.native), problem.random)).size:
        found.append(f"the objective ignores {problem.input_names(ignored)}")
    value, gradient = _core.Joint(problem.native).value_and_gradient(point)
    if np.isfinite(value):
        free = np.union1d(problem.fixed, problem.random)
        if (steep := free[~np.isfinite(gradient[free])]).size:
            found.append(f"the template's value is finite, but not its derivative in {problem.input_names(steep)}")
    else:
        try:
            _core.blame_operation(problem.native, point)
        except TemplateError as error:
            found.append(str(error))
        if missing := _missing_data(problem):
            found.insert(0, f"{listed(missing)} {'is' if len(missing) == 1 else 'are'} missing")
    return found


def _missing_data(problem: Problem) -> list[str]:
    """The first NaN of each entry that the template reads."""
    return [
        f"data[{name!r}]{np.argwhere(np.isnan(numbers))[0].tolist() or ''}"
        for name in sorted(problem.data_read)
        if (numbers := as_numbers(problem.inputs.data.get(name))) is not None and np.isnan(numbers).any()
    ]
