"""Says, in the user's names, why an optimum cannot be trusted."""

import math
from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from tmbpy.errors import listed
from tmbpy.fitting.optimiser import Optimum


def faults(optimum: Optimum, labels: Sequence[str], value_again: float) -> list[str]:
    """Empty for a strict minimum whose value comes out the same when it is computed again."""
    curvature = optimum.curvature

    def names(chosen: NDArray[np.bool_]) -> str:
        return listed(compress(labels, chosen))

    found = []
    if not optimum.is_stationary:
        step = curvature.axes @ (optimum.point.gradient @ curvature.axes)
        worst = labels[int(np.argmax(np.abs(step) / curvature.scales))]
        found.append(f"the optimiser stopped {optimum.distance:.2g} standard errors short, mostly in {worst}")
    if not curvature.is_positive:
        downhill = curvature.involved(curvature.axes[:, curvature.signs < 0])
        found.append(f"the Hessian is not positive definite along {names(downhill)}")
    if curvature.flat.any():
        found.append(
            f"the Hessian is singular along {names(curvature.flat)}, where the objective has no smooth minimum "
            "(as for a variance at zero, or a parameter that is not used)"
        )
    if curvature.null.size:
        found.append(f"the Hessian is singular: {names(curvature.involved(curvature.null))} cannot be told apart")
    if not math.isclose(value_again, optimum.point.value, rel_tol=1e-9, abs_tol=1e-4):
        found.append("the random effects have several modes here, and the value depends on which is found")
    return found
