"""Covariances and standard errors, by the delta method. What the data do not determine gets NaN."""

import numbers

import numpy as np
from scipy import special

from tmbpy import _core
from tmbpy.arrays import Array
from tmbpy.errors import InputError
from tmbpy.fitting.curvature import Curvature


def normal_quantile(level: float) -> float:
    """How many standard errors an interval of this level reaches to each side."""
    if not (isinstance(level, numbers.Real) and 0 < level < 1):
        raise InputError(f"level must be between 0 and 1, as 0.95 is, not {level!r}")
    return float(special.ndtri((1 + level) / 2))


def covariance(curvature: Curvature) -> Array:
    """Of the fixed effects. Those on a bound count as known for the rest."""
    matrix = curvature.axes @ curvature.axes.T
    unknown = np.isnan(_variances(curvature, np.identity(len(matrix)), np.zeros(len(matrix))))
    matrix[unknown] = matrix[:, unknown] = np.nan
    return matrix


def standard_errors(curvature: Curvature, quantities: _core.Linearisation) -> Array:
    return np.sqrt(_variances(curvature, quantities.slopes, quantities.conditional_variances))


@np.errstate(over="ignore", invalid="ignore")
def _variances(curvature: Curvature, slopes: Array, conditional: Array) -> Array:
    variances = conditional + np.square(slopes @ curvature.axes).sum(axis=1)
    undetermined = np.hstack([curvature.null, curvature.axes[:, curvature.signs < 0]])
    undetermined /= np.linalg.norm(undetermined / curvature.scales[:, None], axis=0)
    exposure = np.hstack([slopes @ undetermined, slopes[:, curvature.flat]])
    unknown = np.square(exposure).sum(axis=1) > 1e-6 * variances
    unknown |= (variances == 0) & slopes[:, curvature.on_bounds].any(axis=1)
    return np.where(unknown, np.nan, variances)
