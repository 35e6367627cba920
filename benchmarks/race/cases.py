"""Simulated inputs for the templates in templates/, at any seed and size."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import spsolve
from numpy.random import Generator
from scipy.integrate import solve_ivp
from scipy.special import expit

Inputs = tuple[dict[str, Any], dict[str, Any], list[str]]


@dataclass(frozen=True)
class Case:
    template: Path
    data: dict[str, Any]
    parameters: dict[str, Any]
    random: list[str]


def _ar1(noise: np.ndarray, phi: Any) -> np.ndarray:
    state = noise.copy()
    for t in range(1, len(state)):
        state[t] = phi * state[t - 1] + np.sqrt(1 - phi**2) * noise[t]
    return state


def _broods(rng: Generator, height: np.ndarray, optimum: np.ndarray, n: float) -> dict[str, Any]:
    year = np.repeat(np.arange(len(optimum)), rng.poisson(n, len(optimum)))
    date = rng.normal(20, 20, len(year))
    fitness = np.exp(height[year] - ((date - optimum[year]) / np.exp(3.5)) ** 2 / 2)
    return {"fledglings": rng.poisson(fitness).astype(float), "date": date, "year": year}


def selection(rng: Generator, scale: float) -> Inputs:
    years = round(50 * scale)
    data = _broods(rng, np.full(years, 2.0), 20 + 20 * _ar1(rng.normal(size=years), 0.4), 100)
    start = {"mu_alpha": 1.5, "mu_theta": 15.0, "mu_omega": 3.8, "atanh_phi": 0.0, "log_sigma": 2.0}
    return data, start | {"theta": np.zeros(years)}, ["theta"]


def selection_var(rng: Generator, scale: float) -> Inputs:
    years = round(61 * scale)
    noise = rng.multivariate_normal([0, 0], [[1, -0.7], [-0.7, 1]], years)
    state = _ar1(noise, np.array([0.35, 0.5]))
    data = _broods(rng, 2 + 0.18 * state[:, 0], 20 + 20 * state[:, 1], 81)
    start = {"mu": np.array([1.5, 15, 3.8]), "atanh_phi": np.zeros(2), "log_sigma": np.array([-1.0, 2.0])}
    return data, start | {"atanh_rho": 0.0, "state": np.zeros((2, years))}, ["state"]


def schools(rng: Generator, scale: float) -> Inputs:
    se = np.resize([15.0, 10, 16, 11, 9, 11, 10, 18], round(8 * scale))
    data = {"y": rng.normal(8, np.hypot(se, 5)), "se": se}
    return data, {"mu": 0.0, "log_tau": 0.0, "z": np.zeros(len(se))}, ["z"]


def outcomes(rng: Generator, scale: float) -> Inputs:
    n = round(700 * scale)
    x = rng.normal(size=n)
    mean = np.outer(x, rng.normal(0.2, 0.16, 7)) + rng.normal(0, 0.7**0.5, (n, 1))
    start = {"beta": np.zeros(2), "log_sd": np.zeros(3), "subject": np.zeros(n), "slope": np.zeros(7)}
    return {"y": rng.normal(mean), "x": x}, start, ["subject", "slope"]


def crossed(rng: Generator, scale: float) -> Inputs:
    n, people, items = round(30_000 * scale), round(2000 * scale), 200
    person, item = rng.integers(people, size=n), rng.integers(items, size=n)
    design = np.column_stack([np.ones(n), rng.normal(size=(n, 4))])
    eta = design @ [0.3, 0.5, -0.4, 0.2, 0] + rng.normal(0, 0.8, people)[person] + rng.normal(0, 0.5, items)[item]
    data = {"y": rng.binomial(1, expit(eta)).astype(float), "X": design, "person": person, "item": item}
    start = {"beta": np.zeros(5), "log_sd": np.zeros(2), "ability": np.zeros(people), "difficulty": np.zeros(items)}
    return data, start, ["ability", "difficulty"]


def ricker(rng: Generator, scale: float) -> Inputs:
    log_n = np.full(round(2000 * scale), 4.0)
    for t in range(1, len(log_n)):
        log_n[t] = rng.normal(log_n[t - 1] + 0.3 * (1 - np.exp(log_n[t - 1] - 4)), 0.2)
    count = rng.negative_binomial(20, 20 / (20 + np.exp(log_n))).astype(float)
    start = {"growth": 0.5, "log_capacity": 3.5, "log_sigma": -1.0, "log_size": 2.0}
    return {"count": count}, start | {"log_n": np.log(count + 1)}, ["log_n"]


def lattice(rng: Generator, scale: float) -> Inputs:
    side = round(70 * scale**0.5)
    steps = sp.diags([-1.0, 1.0], [0, 1], shape=(side - 1, side))
    laplacian = sp.kronsum(steps.T @ steps, steps.T @ steps).tocsc()
    identity = sp.identity(side**2, format="csc")
    field = spsolve(0.09 * identity + laplacian, rng.normal(0, 0.6, side**2))
    data = {"count": rng.poisson(np.exp(1 + field)).astype(float)}
    data |= {"M0": identity, "M1": laplacian, "M2": laplacian @ laplacian}
    return data, {"intercept": 0.0, "log_kappa": -0.5, "log_tau": 0.0, "field": np.zeros(side**2)}, ["field"]


def cohort(rng: Generator, scale: float) -> Inputs:
    years, age = round(60 * scale), np.arange(15)
    weight, n = (1 - np.exp(-0.3 * (age + 1))) ** 3, np.exp(7 - 0.2 * age)
    log_catch, log_survey = np.empty((years, 15)), np.empty((years, 15))
    for t, log_f in enumerate(-1.5 + 0.4 * _ar1(rng.normal(size=years), 0.9)):
        f, biomass = np.exp(log_f) * expit(age - 3), n @ weight
        survivors = n * np.exp(-f - 0.2)
        log_catch[t] = rng.normal(np.log(f / (f + 0.2) * (n - survivors)), 0.2)
        log_survey[t] = rng.normal(np.log(n) - 2, 0.3)
        n = np.r_[np.exp(rng.normal(7, 0.5)) * biomass / (biomass + 200), survivors[:-2], survivors[-2:].sum()]
    data = {"log_catch": log_catch, "log_survey": log_survey, "weight": weight, "mortality": 0.2}
    start = {"log_recruits": 6.8, "age50": 2.5, "log_q": -1.8, "log_sd": np.full(4, -0.7)}
    return data, start | {"deviation": np.zeros(years), "log_f": np.full(years, -1.5)}, ["deviation", "log_f"]


def hmm(rng: Generator, scale: float) -> Inputs:
    n = round(5000 * scale)
    state = np.cumsum(rng.choice(3, n, p=[0.9, 0.05, 0.05])) % 3
    start = {"mean": np.array([-1.0, 0.5, 2.0]), "log_sd": np.zeros(3), "logit_move": np.full(6, -2.0)}
    return {"y": rng.normal(np.array([-2, 0, 3])[state], np.array([0.8, 0.6, 1])[state])}, start, []


def spline(rng: Generator, scale: float) -> Inputs:
    n = round(1000 * scale)
    design = np.column_stack([np.ones(n), rng.normal(size=(n, 9))])
    basis = np.cos(np.pi * np.outer(rng.uniform(size=n), np.arange(1, 41))) / np.sqrt(np.arange(1, 41))
    mean = np.exp(design @ np.r_[1, rng.normal(0, 0.1, 9)] + basis @ rng.normal(0, 0.3, 40))
    data = {"count": rng.poisson(mean).astype(float), "X": design, "Z": basis}
    return data, {"beta": np.zeros(10), "log_sd": -1.0, "u": np.zeros(40)}, ["u"]


def ode(rng: Generator, scale: float) -> Inputs:
    n = round(60 * scale)
    absorb, most, half = np.exp(rng.normal(np.log([[1.0], [1.0], [3.0]]), 0.2, (3, n)))

    def rates(_: float, x: np.ndarray) -> np.ndarray:
        return np.r_[-absorb * x[:n], absorb * x[:n] - most * x[n:] / (half + x[n:])]

    level = solve_ivp(rates, (0, 24), np.repeat([10.0, 0], n), t_eval=np.arange(1, 25), rtol=1e-8).y[n:]
    data = {"log_level": rng.normal(np.log(level), 0.15), "visits": rng.integers(16, 25, n)}
    start = {"log_k": np.log([1.2, 0.9, 3.3]), "log_sd": np.array([-1.5, -1.5]), "u": np.zeros((3, n))}
    return data, start, ["u"]


SIMULATORS: dict[str, Callable[[Generator, float], Inputs]] = {
    f.__name__: f for f in (selection, selection_var, schools, outcomes, crossed, ricker, lattice, cohort, hmm, spline, ode)
}


def make(name: str, seed: int = 1, scale: float = 1.0) -> Case:
    template = Path(__file__).parent / "templates" / f"{name}.cpp"
    return Case(template, *SIMULATORS[name](np.random.default_rng(seed), scale))
