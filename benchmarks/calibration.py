"""Simulation-based calibration (Talts et al., 2018) of the random intercepts model.

    python calibration.py [--replicates 2000]

With parameters drawn from the prior, the truth's rank among the posterior draws is uniform if the sampler is right.
"""

import argparse
import warnings

import numpy as np
import scipy.stats

import tmbpy
from tmbpy.priors import HalfStudentT, Normal

PRIORS = {"beta": Normal(0, 1), "log_sigma": Normal(0, 0.5), "log_tau": HalfStudentT(4, 1, on="exp")}
SUBJECTS, KEPT, BINS = 10, 99, 10


def ranks(replicate: int, laplace: bool) -> dict[str, int]:
    rng = np.random.default_rng(replicate)
    truth = {"beta": rng.normal(size=2), "log_sigma": rng.normal(0, 0.5), "log_tau": np.log(abs(rng.standard_t(4)))}
    truth["a"] = rng.normal(0, np.exp(truth["log_tau"]), SUBJECTS)
    subject, x = np.repeat(np.arange(SUBJECTS), 4), np.tile([-1.5, -0.5, 0.5, 1.5], SUBJECTS)
    y = rng.normal(truth["beta"][0] + truth["beta"][1] * x + truth["a"][subject], np.exp(truth["log_sigma"]))
    options = {"chains": 1, "draws": KEPT, "thin": 10, "seed": replicate, "laplace": laplace}
    with warnings.catch_warnings(action="ignore", category=tmbpy.ConvergenceWarning):  # no run is dropped
        draws = tmbpy.sample("random_intercepts", {"y": y, "x": x, "subject": subject}, priors=PRIORS, **options).draws
    return {name: int(np.ravel((draws[name][0] < value).sum(axis=0))[0]) for name, value in truth.items()}


def uniformity(replicates: range, laplace: bool) -> dict[str, float]:
    """A chi-squared test's p-value for the first element of each parameter."""
    results = [ranks(replicate, laplace) for replicate in replicates]
    bins = {name: [result[name] * BINS // (KEPT + 1) for result in results] for name in results[0]}
    return {name: scipy.stats.chisquare(np.bincount(values, minlength=BINS)).pvalue for name, values in bins.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--replicates", type=int, default=2000)
    replicates = parser.parse_args().replicates
    for laplace in (False, True):
        values = uniformity(range(replicates), laplace)
        print("Laplace" if laplace else "full   ", *(f"{name} p={p:.3f} " for name, p in values.items()), flush=True)


if __name__ == "__main__":
    main()
