"""Whether importance weights can be trusted."""

import math

import numpy as np
from scipy import special

from tmbpy.arrays import Array

LARGEST_K = 0.7  # that leaves weights trustworthy (Vehtari et al., 2024)


def pareto_k(log_weights: Array) -> float:
    """The shape of the weights' upper tail, by Zhang and Stephens's estimator."""
    ordered = np.sort(log_weights, axis=None)
    count = math.ceil(min(0.2 * len(ordered), 3 * math.sqrt(len(ordered))))
    if count < 5 or not np.isfinite(ordered[-1]):
        return math.nan
    weights = np.exp(ordered[-count - 1 :] - ordered[-1])
    tail = weights[1:] - weights[0]
    if tail[-1] < 1e-4:  # equal but for rounding: the approximation is exact
        return 0.0
    quartile = tail[int(count / 4 + 0.5) - 1]
    if quartile < 1e-300:
        return math.inf
    grid_size = 30 + math.isqrt(count)
    grid = 1 / tail[-1] + (1 - np.sqrt(grid_size / (np.arange(grid_size) + 0.5))) / (3 * quartile)
    shapes = np.log1p(-np.outer(grid, tail)).mean(axis=1)
    rate = special.softmax(count * (np.log(-grid / shapes) - shapes - 1)) @ grid
    return float((count * np.log1p(-rate * tail).mean() + 5) / (count + 10))
