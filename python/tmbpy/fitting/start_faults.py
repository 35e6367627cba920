"""Finds out, in the user's names, why an objective cannot be evaluated at a point."""

import numpy as np

from tmbpy import _core
from tmbpy.arrays import Array
from tmbpy.errors import TemplateError
from tmbpy.problem import Problem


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
    return found
