"""The cases of after_fit.py, and each tool's values in the form in which after_fit.R gives TMB's."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import tmbpy
from cases import Case

TEMPLATES = Path(__file__).resolve().parents[1] / "templates"
CONTINUOUS = ["oneStepGaussianOffMode", "oneStepGaussian", "fullGaussian", "oneStepGeneric", "cdf"]
OPTIONS: dict[str, dict[str, Any]] = {
    "population": {"methods": CONTINUOUS, "discrete": False},
    "frailty": {"methods": CONTINUOUS, "discrete": False, "lowest": 0},
    "counts": {"methods": ["oneStepGeneric"], "discrete": True, "lowest": 0},
}


def make(name: str, n: int) -> Case:
    rng = np.random.default_rng(1)
    design = np.column_stack([np.ones(n), rng.normal(size=(n, 2))])
    offset, u = design @ [1.5, 0.3, -0.2], rng.normal(0, 0.4, n)
    data: dict[str, Any] = {"X": design}
    if name == "frailty":
        data["group"], u = np.arange(n) % (n // 5), u[: n // 5]
        data["y"] = np.exp(offset + u[data["group"]]) * rng.weibull(4, n)
        start: dict[str, Any] = {"log_shape": 1.0, "log_sd": -1.0}
    elif name == "population":
        for t in range(1, n):
            u[t] = u[t - 1] + 0.2 * (1 - np.exp(u[t - 1])) + 0.6 * u[t]
        data["y"], start = rng.normal(offset + u, 0.25), {"growth": 0.3, "log_sd": np.full(2, -1.0)}
    else:
        for t in range(1, n):
            u[t] += 0.7 * u[t - 1]
        data["y"], start = rng.poisson(np.exp(offset + u)).astype(float), {"atanh_phi": 0.5, "log_sd": -1.0}
    return Case(TEMPLATES / f"{name}.cpp", data, {"beta": np.array([1.0, 0, 0]), **start, "u": 0 * u}, ["u"])


@dataclass(frozen=True)
class Tool:
    run: Callable[[tmbpy.Fit], Any]
    tolerance: float  # relative to the value, or to 1 if that is larger


def tools(case: Case, tmb: Mapping[str, np.ndarray]) -> dict[str, Tool]:
    """The tolerances follow TMB's own accuracy: it interpolates its profiles, and differences with a step of 0.001."""
    options = OPTIONS[case.template.stem]
    model = tmbpy.compile(case.template)
    outer = [name for name in case.parameters if name not in ("beta", "u")]

    def precision(fit: tmbpy.Fit) -> np.ndarray:
        matrix = fit.joint_precision
        return matrix @ np.cos(np.outer(np.arange(1, matrix.shape[0] + 1), [1, 2, 3]))

    def profiled(_: tmbpy.Fit) -> np.ndarray:
        fit = tmbpy.fit(model, case.data, case.parameters, random=case.random, profile=["beta"])
        errors = [fit.std_errors[name] for name in [*outer, "beta"]]
        return np.hstack([fit.nll, fit.par, fit.estimates["beta"], *errors])

    def residuals(method: str, fit: tmbpy.Fit) -> np.ndarray:
        limits = {"range": (options.get("lowest"), None)} if method == "oneStepGeneric" else {}
        table = fit.residuals("y", "keep", method=method, discrete=options["discrete"], **limits).table
        if method == "oneStepGeneric" and "lowest" in options:
            table = table.head(20)
        return table[["cdf", "probability"] if options["discrete"] else "residual"].to_numpy()

    def consistency(fit: tmbpy.Fit) -> np.ndarray:
        y, u = tmb["simulated_y"].reshape(-1, len(case.data["y"])), tmb["simulated_u"]
        check = fit.check_consistency([{"y": a, "u": b} for a, b in zip(y, u.reshape(len(y), -1), strict=True)])
        return np.hstack([check.marginal.p_value, check.marginal.bias, check.joint.p_value, check.joint.bias])

    last = "log_sd[1]" if np.ndim(case.parameters["log_sd"]) else "log_sd"
    return {
        "profile": Tool(lambda fit: fit.profile(last).interval(), 1e-3),
        "combination": Tool(lambda fit: fit.profile({"beta": [1, -1, 0]}).interval(), 1e-3),
        "bias": Tool(lambda fit: fit.bias_corrected["derived"], 1e-6),
        "precision": Tool(precision, 1e-3),
        "covariance": Tool(lambda fit: fit.covariance().to_numpy(), 1e-4),
        "profiled": Tool(profiled, 1e-5),
        **{
            method: Tool(partial(residuals, method), 2e-3 if method == "oneStepGeneric" else 1e-4)
            for method in options["methods"]
        },
        "consistency": Tool(consistency, 1e-5),
    }


def difference(ours: Any, theirs: np.ndarray) -> float:
    return float(np.max(np.abs(np.ravel(ours, "F") - theirs) / np.maximum(np.abs(theirs), 1)))
