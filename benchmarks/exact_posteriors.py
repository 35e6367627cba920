"""Holds the samplers to the posteriors in reference/, which come from quadrature and a grid filter.

    python exact_posteriors.py [--engine stan] [--draws 10000]

Prints how far each run's mean, standard deviation and quantiles are from the exact ones, in Monte Carlo errors.
"""

import argparse
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

import tmbpy
from tmbpy.priors import HalfCauchy, HalfStudentT, InverseGamma

HERE = Path(__file__).parent
SCHOOLS = {"y": np.array([28.0, 8, -3, 7, -1, 1, 18, 12]) - 8.75, "se": np.array([15.0, 10, 16, 11, 9, 11, 10, 18])}
LIMIT = 4


def reference(name: str) -> pd.DataFrame:
    return pd.read_csv(HERE / "reference" / f"{name}.csv")


@dataclass(frozen=True)
class Case:
    model: str
    data: Any
    priors: dict[str, tmbpy.priors.Prior]
    exact: dict[str, dict[str, float]]  # by quantity: moments, quantiles, and the reference's own error

    def sample(self, **options: Any) -> tmbpy.Posterior:
        return tmbpy.sample(self.model, self.data, priors=self.priors, **options)

    def errors(self, posterior: tmbpy.Posterior) -> dict[str, float]:
        return {
            f"{name} {statistic}": error
            for name, exact in self.exact.items()
            for statistic, error in _errors(posterior.draws[name], exact)
        }


def _errors(draws: np.ndarray, exact: dict[str, float]) -> Iterator[tuple[str, float]]:
    def standardised(values: np.ndarray, expected: float, own_error: float = 0) -> float:
        size = array_stats.ess(values, chain_axis=0, draw_axis=1, method="mean")
        return float((values.mean() - expected) / np.hypot(values.std() / np.sqrt(size), own_error))

    own = exact.get("mcse", 0)
    yield "mean", standardised(draws, exact["mean"], own)
    yield "sd", standardised((draws - exact["mean"]) ** 2, exact["sd"] ** 2, 2 * exact["sd"] * own)
    for key in sorted(exact.keys() & {"q2.5", "q50", "q97.5"}):
        yield key, standardised((draws < exact[key]).astype(float), float(key[1:]) / 100)


def cases() -> dict[str, Case]:
    found = {}
    for name, model, data in [
        ("schools", "eight_schools", SCHOOLS),
        ("model2", "random_intercepts", reference("variance_priors_model2_data")),
    ]:
        for row in reference(f"variance_priors_{name}_exact").to_dict("records"):
            shape = row["a_or_nu"], row["b_or_s"]
            prior = InverseGamma(*shape, on="exp_square") if row["family"] == "IG" else HalfStudentT(*shape, on="exp")
            found[f"{name} P-{row['prior']}"] = Case(model, data, {"log_tau": prior}, {"tau": row})

    oracle = reference("fluctuating_selection_oracle").rename(columns={"value": "mean", "se_or_sd": "sd"})
    for name, priors in {"prior1": {"log_sigma_theta": HalfCauchy(10, on="exp")}, "prior2": {}}.items():
        exact = oracle[oracle["method"] == name].set_index("quantity").to_dict("index")
        found[f"selection {name}"] = Case(
            "fluctuating_selection", reference("fluctuating_selection_simulated"), priors, exact
        )
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--engine", default="native")
    parser.add_argument("--draws", type=int, default=10_000)
    parser.add_argument("--target-accept", type=float, default=0.8)
    parser.add_argument("--seed", type=int, default=1)
    options = vars(parser.parse_args())
    warnings.simplefilter("ignore", tmbpy.ConvergenceWarning)
    misses = runs = 0
    for name, case in cases().items():
        for laplace in (False, True):
            posterior = case.sample(laplace=laplace, **options)
            statistic, error = max(case.errors(posterior).items(), key=lambda item: abs(item[1]))
            runs, misses = runs + 1, misses + (not abs(error) < LIMIT)
            mode = "Laplace" if laplace else "full"
            print(
                f"{name:18}{mode:9}worst: {statistic:22}{error:6.1f}{posterior.divergences:6} divergences", flush=True
            )
    print(f"{runs - misses} of {runs} runs are within {LIMIT} Monte Carlo errors")
    raise SystemExit(misses > 0)


if __name__ == "__main__":
    main()
