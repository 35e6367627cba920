"""The five ways of predicting each observation from those before it (Thygesen et al., 2017). Each gives columns."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy.linalg
from numpy.typing import NDArray
from scipy import special

from tmbpy import _core
from tmbpy.arrays import Array
from tmbpy.errors import InputError, TooLargeError
from tmbpy.fitting.checking import univariate
from tmbpy.fitting.checking.predictions import Predictions, free_inputs
from tmbpy.problem import Problem

Columns = dict[str, Array]

_MOST_JOINT, _VALUES_AT_ONCE = 20_000, 2**22


@dataclass(frozen=True)
class Support:
    """The values that an observation can take: the `atoms`, and the whole or real numbers within the `limits`."""

    atoms: Array
    limits: tuple[float, float] | None
    whole: bool


def full_gaussian(problem: Problem, observation: str, observed: Array) -> Columns:
    """The observations are random effects of the problem, and their Gaussian marginal is whitened."""
    if len(observed) > _MOST_JOINT:
        raise TooLargeError(f"fullGaussian is dense, and takes at most {_MOST_JOINT} observations, not {len(observed)}")
    laplace, none = _core.Laplace(problem.native), np.empty(0)
    if not math.isfinite(laplace.value(none)):
        raise InputError(
            f"fullGaussian needs a joint mode of {observation} and the random effects: {laplace.failure()}"
        )
    places, factor = free_inputs(problem, observation, problem.random), laplace.precision(none)
    covariance = np.empty((len(places), len(places)), order="F")
    for chunk in np.array_split(np.arange(len(places)), math.ceil(len(places) * problem.random.size / _VALUES_AT_ONCE)):
        units = np.zeros((problem.random.size, len(chunk)), order="F")
        units[places[chunk], np.arange(len(chunk))] = 1
        covariance[:, chunk] = factor.solve(units)[places]
    root = scipy.linalg.cholesky(covariance, lower=True, overwrite_a=True)
    residual = scipy.linalg.solve_triangular(
        root, observed - laplace.complete(none)[problem.random[places]], lower=True
    )
    return {"mean": observed - residual * root.diagonal(), "sd": root.diagonal().copy(), "residual": residual}


def gaussian(predictions: Predictions, observed: Array) -> Columns:
    """The Gaussian with the prediction's mode and curvature."""
    guess = _typical_scale(observed)

    def predict(y: float) -> tuple[float, float]:
        nonlocal guess
        mean, sd = univariate.gaussian_at_mode(predictions.nll_and_slope_at, y, guess)
        guess = sd if math.isfinite(sd) else guess
        return mean, sd

    mean, sd = _each(predictions, observed, predict)
    return {"mean": mean, "sd": sd, "residual": (observed - mean) / sd}


def gaussian_off_mode(predictions: Predictions, observed: Array) -> Columns:
    """The Gaussian with the prediction's density and slope at the observation.

    Those are exp(-r^2 / 2) / (sd sqrt(2 pi)) and, in the negative log, r / sd. So r^2 + log(r^2) is known.
    """
    nll, slope = _each(predictions, observed, predictions.nll_and_slope_at)
    log_density = -_gains(predictions, nll)
    square = special.wrightomega(2 * (np.log(np.abs(slope)) - log_density) - math.log(2 * math.pi)).real
    residual, sd = np.sign(slope) * np.sqrt(square), np.exp(-log_density - square / 2) / math.sqrt(2 * math.pi)
    return {"mean": observed - residual * sd, "sd": sd, "residual": residual}


def from_tails(predictions: Predictions, observed: Array, on_atom: NDArray[np.bool_]) -> Columns:
    """The template's own tail probabilities, each integrated over the random effects."""
    nll, lower, upper = _each(predictions, observed, lambda _: (predictions.nll(), *predictions.tail_nlls()))
    log_total = np.logaddexp(-lower, -upper)
    return {
        "cdf": np.exp(-lower - log_total),
        "upper": np.exp(-upper - log_total),
        "probability": np.where(on_atom, np.exp(-nll - log_total), 0),
    }


def generic(predictions: Predictions, observed: Array, support: Support) -> Columns:
    """The prediction's density, summed or integrated over the support. `total` is its mass before normalising."""
    between = observed[~np.isin(observed, support.atoms)]
    usual, step = float(np.median(between)) if between.size else 1.0, _typical_scale(between) / 4

    def predict(y: float) -> tuple[float, ...]:
        nll, on_atom = predictions.nll_at(y), y in support.atoms
        parts = [univariate.Masses(support.atoms, -np.array([predictions.nll_at(atom) for atom in support.atoms]))]
        if support.limits:
            start = usual if on_atom else y
            if support.whole:
                rest = univariate.whole_numbers(predictions.nll_at, start, support.limits)
            else:
                rest = univariate.continuous(predictions.nll_at, start, support.limits, step)
            if not rest:
                return nll, *[math.nan] * 6
            parts.append(rest)
        points, logs = np.hstack(parts)
        log_total = np.logaddexp.reduce(logs)
        shares = np.exp(logs - log_total)
        mean = shares @ points
        own = math.exp(-nll - log_total) if on_atom or support.whole else 0
        sd = math.sqrt(shares @ np.square(points - mean))
        return nll, log_total, mean, sd, shares[points <= y].sum(), shares[points > y].sum(), own

    nll, log_total, *columns = _each(predictions, observed, predict)
    named = dict(zip(["mean", "sd", "cdf", "upper", "probability"], columns, strict=True))
    return named | {"total": np.exp(log_total + nll - _gains(predictions, nll))}


def _each(predictions: Predictions, observed: Array, predict: Callable[[float], tuple[float, ...]]) -> Array:
    rows = []
    for y in observed[::-1].tolist():
        rows.append(predict(y))
        predictions.drop_last()
    return np.transpose(rows[::-1])


def _gains(predictions: Predictions, nll: Array) -> Array:
    """What each observation adds to the nll, once all have been dropped."""
    return np.diff(nll, prepend=predictions.nll())


def _typical_scale(observed: Array) -> float:
    gaps = np.abs(np.diff(observed))
    return float(np.median(gaps[gaps > 0])) if gaps.any() else 1.0
