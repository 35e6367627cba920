"""Simulated data for the bundled models. The defaults follow Cao and Tufto (2021)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tmbpy.errors import InputError
from tmbpy.gallery import beverton_holt as beverton_holt
from tmbpy.gallery import glmm as glmm
from tmbpy.gallery import hidden_markov as hidden_markov
from tmbpy.gallery import space_time as space_time
from tmbpy.gallery import spde_counts as spde_counts
from tmbpy.gallery import stock_assessment as stock_assessment
from tmbpy.seeds import Seed


def fluctuating_selection(
    years: int = 50,
    broods: float = 25,
    *,
    mu: Sequence[float] = (2, 20, 3.5),
    phi_theta: float = 0.4,
    sigma_theta: float = 20,
    seed: Seed = None,
) -> pd.DataFrame:
    """Broods under an optimum that follows an AR(1). See `fluctuating_selection_var`."""
    return fluctuating_selection_var(
        years, broods, mu=mu, phi=(0, phi_theta, 0), sigma=(0, sigma_theta, 0), rho=(0, 0, 0), seed=seed
    )


def fluctuating_selection_var(
    years: int = 61,
    broods: float = 81,
    *,
    mu: Sequence[float] = (2, 18, 3.8),
    phi: Sequence[float] = (0.35, 0.5, 0),
    sigma: Sequence[float] = (0.18, 20, 0),
    rho: Sequence[float] = (-0.728, 0, 0),
    seed: Seed = None,
) -> pd.DataFrame:
    """A row for each brood, with its `year`, `laying_date` and `fledglings`.

    A year has a Poisson number of broods, with mean `broods`, laid on days that are normal with mean 20 and sd 20.
    `mu`, `phi` and `sigma` are for (alpha, theta, omega); a `sigma` of 0 keeps that one constant. `rho` has the
    stationary correlations of (alpha with theta, alpha with omega, theta with omega).
    """
    rng = np.random.default_rng(seed)
    stationary = np.array([[1, rho[0], rho[1]], [rho[0], 1, rho[2]], [rho[1], rho[2], 1]], float)
    try:
        first, step = map(np.linalg.cholesky, (stationary, stationary * (1 - np.outer(phi, phi))))
    except np.linalg.LinAlgError:
        raise InputError(f"no stationary VAR(1) has phi={phi} and rho={rho}") from None
    states = rng.normal(size=(years, 3))
    for t in range(years):
        states[t] = phi * states[t - 1] + step @ states[t] if t else first @ states[t]

    time = np.repeat(np.arange(years), rng.poisson(broods, years))
    alpha, theta, omega = (np.asarray(mu) + np.asarray(sigma) * states)[time].T
    date = rng.normal(20, 20, len(time))
    fledglings = rng.poisson(np.exp(alpha - ((date - theta) / np.exp(omega)) ** 2 / 2))
    return pd.DataFrame({"year": time + 1, "laying_date": date, "fledglings": fledglings})
