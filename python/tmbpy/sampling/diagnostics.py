"""Rank-normalised R-hat and effective sample sizes (Vehtari et al., 2021).

Draws have the shape (quantity, chain, draw). A quantity that is constant gets NaN.
"""

import math

import numpy as np
import scipy.fft
from scipy import special

from tmbpy.arrays import Array

FEWEST_DRAWS = 8


def summarise(draws: Array) -> dict[str, Array]:
    """In blocks, since the intermediate arrays are several times the size of the draws."""
    block = max(1, 200_000 // math.prod(draws.shape[1:]))
    parts = [_summarise(np.ascontiguousarray(draws[i : i + block])) for i in range(0, len(draws), block)]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _summarise(draws: Array) -> dict[str, Array]:
    flat = draws.reshape(len(draws), -1)
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        low, lower, median, upper, high = np.quantile(flat, [0.025, 0.05, 0.5, 0.95, 0.975], axis=1)[..., None, None]
        sd = np.sqrt(np.square(flat - flat.mean(axis=1, keepdims=True)).sum(axis=1) / (flat.shape[1] - 1))
        columns = {
            "mean": flat.mean(axis=1),
            "sd": sd,
            "2.5%": low.ravel(),
            "50%": median.ravel(),
            "97.5%": high.ravel(),
        }
        names = ("mcse_mean", "ess_bulk", "ess_tail", "r_hat")
        if draws.shape[2] < FEWEST_DRAWS:
            return columns | dict.fromkeys(names, np.full(len(draws), np.nan))
        halves = split(draws)
        scores = _normal_scores(halves)
        values = (
            sd / np.sqrt(_ess(halves)),
            _ess(scores),
            np.fmin(_ess((halves <= lower).astype(float)), _ess((halves <= upper).astype(float))),
            np.fmax(plain_rhat(scores), plain_rhat(_normal_scores(np.abs(halves - median)))),
        )
    constant = flat.min(axis=1) == flat.max(axis=1)
    return columns | {name: np.where(constant, np.nan, value) for name, value in zip(names, values, strict=True)}


def split(draws: Array) -> Array:
    half = draws.shape[2] // 2
    return np.concatenate([draws[..., :half], draws[..., -half:]], axis=1)


def plain_rhat(draws: Array) -> Array:
    within, pooled = _variances(draws, draws.var(axis=2))
    return np.sqrt(pooled / within)


def _variances(draws: Array, of_each_chain: Array) -> tuple[Array, Array]:
    """The mean variance within chains, and the estimate that adds the spread between them."""
    length, mean = draws.shape[2], of_each_chain.mean(axis=1)
    return mean * length / (length - 1), mean + draws.mean(axis=2).var(axis=1, ddof=1)


def _normal_scores(draws: Array) -> Array:
    """Ties, which rejected moves make common, share their mean rank. scipy.stats would take longer to import than
    many models take to sample."""
    flat = draws.reshape(len(draws), -1)
    count, order = flat.shape[1], np.argsort(flat, axis=1)
    new_run = np.ones(flat.shape, bool)
    new_run[:, 1:] = np.diff(np.take_along_axis(flat, order, axis=1)) != 0
    starts = np.flatnonzero(new_run)
    lengths = np.diff(starts, append=flat.size)
    by_twice_rank = special.ndtri((np.arange(2 * count + 1) / 2 - 0.375) / (count + 0.25))
    ordered = np.repeat(by_twice_rank[2 * (starts % count) + lengths + 1], lengths)
    scores = np.empty(flat.shape)
    np.put_along_axis(scores, order, ordered.reshape(flat.shape), axis=1)
    return scores.reshape(draws.shape)


def _ess(draws: Array) -> Array:
    """By Geyer's initial monotone sequence."""
    _, chains, length = draws.shape
    size = scipy.fft.next_fast_len(2 * length, real=True)
    spectrum = scipy.fft.rfft(draws - draws.mean(axis=2, keepdims=True), size)
    autocovariance = scipy.fft.irfft((spectrum.real**2 + spectrum.imag**2).mean(axis=1), size)[:, :length] / length
    within, pooled = _variances(draws, autocovariance[:, :1])
    correlation = 1 - (within[:, None] - autocovariance) / pooled[:, None]
    correlation[:, 0] = 1

    count = (length - 1) // 2
    even = correlation[:, : 2 * count : 2]
    pairs = even + correlation[:, 1 : 2 * count : 2]
    kept = np.logical_and.accumulate(pairs[:, :-1] > 0, axis=1)
    time = 2 * np.where(kept, np.minimum.accumulate(pairs[:, :-1], axis=1), 0).sum(axis=1) - 1
    time += np.maximum(even[np.arange(len(even)), kept.sum(axis=1)], 0)  # steadies it for antithetic chains
    total = chains * length
    return np.where(pooled > 0, total / np.maximum(time, 1 / math.log10(total)), np.nan)
