"""Simulated data for the gallery's models.

Each returns the model's data. The entry "truth", which no template reads, has the values behind them under the names
that a fit gives them.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse
import scipy.spatial
import scipy.special

from tmbpy.arrays import Array
from tmbpy.seeds import Seed


def glmm(
    groups: int = 100,
    each: int = 20,
    *,
    beta: Sequence[float] = (1.5, 0.5),
    sd: Sequence[float] = (0.6, 0.4),
    rho: float = 0.5,
    size: float = 5,
    seed: Seed = None,
) -> dict[str, Any]:
    """Counts with a normal covariate, and an intercept and a slope that vary between the groups."""
    rng = np.random.default_rng(seed)
    group, correlation = np.repeat(np.arange(groups), each), np.array([[1, rho], [rho, 1]])
    design = np.column_stack([np.ones(len(group)), rng.normal(size=len(group))])
    b = rng.multivariate_normal([0, 0], correlation, groups, check_valid="raise", method="cholesky") * sd
    mean = np.exp((design * (beta + b[group])).sum(1))
    truth = {"beta": np.array(beta), "sd": np.array(sd), "correlation": correlation, "log_size": np.log(size), "b": b.T}
    count = rng.negative_binomial(size, size / (size + mean))
    return {"count": count, "X": design, "Z": design.copy(), "group": group, "truth": truth}


def beverton_holt(
    years: int = 200, *, r: float = 0.6, K: float = 150, sigma: float = 0.2, seed: Seed = None
) -> dict[str, Any]:
    """Counts of a population that starts at a tenth of its carrying capacity."""
    rng = np.random.default_rng(seed)
    size = np.full(years, K / 10)
    for t in range(1, years):
        size[t] = size[t - 1] * np.exp(rng.normal(r, sigma)) / (1 + np.expm1(r) * size[t - 1] / K)
    return {"count": rng.poisson(size).astype(float), "truth": {"r": r, "K": K, "sigma": sigma, "N": size}}


def spde_counts(
    sites: int = 500,
    *,
    beta: Sequence[float] = (2, 0.3),
    range: float = 0.3,
    sigma: float = 0.7,
    nodes: int = 40,
    seed: Seed = None,
) -> dict[str, Any]:
    """Counts at random `places` in the unit square, from an exact Matern field and a normal covariate.

    The mesh has `nodes` along each side, and reaches a range beyond the square, since its edge inflates the variance.
    """
    rng = np.random.default_rng(seed)
    places = rng.uniform(size=(sites, 2))
    distance = np.maximum(scipy.spatial.distance.cdist(places, places) * np.sqrt(8) / range, 1e-12)
    field = sigma * np.linalg.cholesky(distance * scipy.special.k1(distance)) @ rng.normal(size=sites)
    design = np.column_stack([np.ones(sites), rng.normal(size=sites)])
    side = np.linspace(-range, 1 + range, nodes)
    mesh = scipy.spatial.Delaunay(np.stack(np.meshgrid(side, side), axis=-1).reshape(-1, 2))
    data = {"count": rng.poisson(np.exp(design @ beta + field)), "X": design, "places": places}
    return data | _finite_elements(mesh, places) | {"truth": {"beta": np.array(beta), "range": range, "sigma": sigma}}


def _finite_elements(mesh: scipy.spatial.Delaunay, places: Array) -> dict[str, Any]:
    corners, nodes = mesh.simplices, len(mesh.points)
    # Column k holds the constant and the gradient of corner k's hat function.
    hats = np.linalg.inv(np.insert(mesh.points[corners], 0, 1, axis=2))
    areas = 0.5 / abs(np.linalg.det(hats))
    mass = np.bincount(corners.ravel(), np.repeat(areas / 3, 3))
    local = np.einsum("t,tdi,tdj->tij", areas, hats[:, 1:], hats[:, 1:])
    stiffness = scipy.sparse.csc_array((local.ravel(), (np.repeat(corners, 3), np.tile(corners, 3).ravel())))
    stiffness.data[abs(stiffness.data) < 1e-12] = 0  # across the hypotenuse of right triangles
    stiffness.eliminate_zeros()

    holder = mesh.find_simplex(places)
    weights = np.einsum("sd,sdi->si", np.insert(places, 0, 1, axis=1), hats[holder])
    rows = np.repeat(np.arange(len(places)), 3)
    interpolation = scipy.sparse.csc_array((weights.ravel(), (rows, corners[holder].ravel())), (len(places), nodes))
    squared = stiffness @ scipy.sparse.diags_array(1 / mass) @ stiffness
    return {"mesh": {"M0": scipy.sparse.diags_array(mass), "M1": stiffness, "M2": squared}, "A": interpolation}


def space_time(
    side: int = 8,
    years: int = 15,
    *,
    mu: float = 0.2,
    phi: float = 0.7,
    lambda_: float = 0.8,
    sigma: float = 0.6,
    seed: Seed = None,
) -> dict[str, Any]:
    """Counts on a square lattice of areas, whose expected counts lie between 10 and 50."""
    rng = np.random.default_rng(seed)
    cells = np.indices((side, side)).reshape(2, -1).T
    neighbours = (scipy.spatial.distance.cdist(cells, cells, "cityblock") == 1).astype(float)
    precision = np.diag(1 - lambda_ + lambda_ * neighbours.sum(1)) - lambda_ * neighbours
    field = sigma * np.linalg.solve(np.linalg.cholesky(precision).T, rng.normal(size=(side**2, years)))
    for t in range(1, years):
        field[:, t] = phi * field[:, t - 1] + np.sqrt(1 - phi**2) * field[:, t]
    expected = np.repeat(rng.uniform(10, 50, (side**2, 1)), years, axis=1)
    return {
        "count": rng.poisson(expected * np.exp(mu + field)).astype(float),
        "expected": expected,
        "neighbours": scipy.sparse.csc_array(neighbours),
        "truth": {"mu": mu, "phi": phi, "lambda": lambda_, "sigma": sigma, "field": field},
    }


def hidden_markov(
    steps: int = 2000,
    *,
    mean: Sequence[float] = (-2, 0, 3),
    sd: Sequence[float] = (0.7, 0.5, 1),
    transition: Sequence[Sequence[float]] = ((0.9, 0.07, 0.03), (0.1, 0.8, 0.1), (0.05, 0.1, 0.85)),
    seed: Seed = None,
) -> dict[str, Any]:
    """A stationary series `y`. The means should ascend, as the model's do."""
    rng = np.random.default_rng(seed)
    count, moves = len(mean), np.array(transition, float)
    chances = np.linalg.solve((np.eye(count) - moves + 1).T, np.ones(count))
    states = np.empty(steps, int)
    for t in range(steps):
        states[t] = rng.choice(count, p=chances)
        chances = moves[states[t]]
    truth = {"mean": np.array(mean), "sd": np.array(sd), "transition": moves}
    return {"y": rng.normal(truth["mean"][states], truth["sd"][states]), "states": count, "truth": truth}


def stock_assessment(
    years: int = 40,
    ages: int = 8,
    *,
    M: float = 0.2,
    sigma_R: float = 0.5,
    sigma_F: float = 0.15,
    sd_catches: float = 0.15,
    sd_survey: float = 0.3,
    seed: Seed = None,
) -> dict[str, Any]:
    """A stock with about a million recruits a year, whose fishing mortality wanders from 0.3."""
    rng = np.random.default_rng(seed)
    age, recruits, catchability = np.arange(ages), 1e6, 1e-3
    selectivity, maturity = scipy.special.expit(1.5 * (age - 2)), scipy.special.expit(2 * (age - 3))
    weight = 5 * (1 - np.exp(-0.3 * (age + 1))) ** 3
    log_f = np.log(0.3) + np.cumsum(rng.normal(0, sigma_F, years))
    fishing = np.outer(np.exp(log_f), selectivity)
    survival = np.exp(-fishing - M)

    numbers = np.empty((years, ages))
    numbers[0] = recruits * np.exp(-(M + 0.2) * age + rng.normal(0, sigma_R, ages))
    numbers[:, 0] = recruits * rng.lognormal(0, sigma_R, years)
    for year in range(1, years):
        survivors = numbers[year - 1] * survival[year - 1]
        numbers[year, 1:] = survivors[:-1]
        numbers[year, -1] += survivors[-1]

    scales = {"sigma_R": sigma_R, "sigma_F": sigma_F, "sd_catches": sd_catches, "sd_survey": sd_survey}
    truth = {f"log_{name}": np.log(value) for name, value in (scales | {"q": catchability}).items()}
    truth |= {"mean_log_R": np.log(recruits), "selectivity": selectivity, "ssb": numbers @ (weight * maturity)}
    return {
        "catches": numbers * fishing / (fishing + M) * (1 - survival) * rng.lognormal(0, sd_catches, numbers.shape),
        "survey": catchability * numbers * rng.lognormal(0, sd_survey, numbers.shape),
        "weight": weight,
        "maturity": maturity,
        "M": M,
        "truth": truth | {"log_R": np.log(numbers[:, 0]), "log_F": log_f},
    }
