"""Simulated data for the studies' models. The defaults follow Cao and Tufto (2021) and Brehm et al. (2021)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tmbpy.errors import InputError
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


def eight_schools(
    tau: float = 2, *, se: Sequence[float] = (15, 10, 16, 11, 9, 11, 10, 18), seed: Seed = None
) -> pd.DataFrame:
    """A row for each school, with its estimate `y` and standard error `se`. The effects have mean 0 and sd `tau`."""
    rng = np.random.default_rng(seed)
    return pd.DataFrame({"y": rng.normal(rng.normal(0, tau, len(se)), se), "se": np.asarray(se, float)})


def random_intercepts(
    subjects: int = 10,
    tau: float = 1,
    *,
    x: Sequence[float] = (-1.5, -0.5, 0.5, 1.5),
    beta: Sequence[float] = (0, 0.2),
    sigma: float = 1,
    seed: Seed = None,
) -> pd.DataFrame:
    """A row for each `subject` at each `x`, with the response `y`. The subjects' intercepts have sd `tau`."""
    rng = np.random.default_rng(seed)
    subject, covariate = np.repeat(np.arange(subjects), len(x)), np.tile(x, subjects)
    mean = beta[0] + beta[1] * covariate + rng.normal(0, tau, subjects)[subject]
    return pd.DataFrame({"subject": subject, "x": covariate, "y": rng.normal(mean, sigma)})


def multiple_outcomes(
    subjects: int = 700,
    outcomes: int = 7,
    *,
    tau_b: float = 0.16,
    tau_r: float = 0.7**0.5,
    beta: Sequence[float] = (0, 0.2),
    sigma: float = 1,
    seed: Seed = None,
) -> pd.DataFrame:
    """A row for each `subject` and `outcome`, with the subject's exposure `x` and the response `y`.

    The exposures are normal, scaled to mean 0 and sd 1. The outcomes' slopes have sd `tau_b`, and the subjects'
    intercepts `tau_r`.
    """
    if subjects < 2:
        raise InputError(f"subjects must be at least 2 for x to have an sd of 1, but is {subjects}")
    rng = np.random.default_rng(seed)
    subject, outcome = np.divmod(np.arange(subjects * outcomes), outcomes)
    exposure = rng.normal(size=subjects)
    x = ((exposure - exposure.mean()) / exposure.std(ddof=1))[subject]
    mean = rng.normal(beta[0], tau_r, subjects)[subject] + rng.normal(beta[1], tau_b, outcomes)[outcome] * x
    return pd.DataFrame({"subject": subject, "outcome": outcome, "x": x, "y": rng.normal(mean, sigma)})
