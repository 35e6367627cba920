"""Says what is wrong with a run, and what to try."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from tmbpy.errors import listed
from tmbpy.pareto import LARGEST_K
from tmbpy.sampling.settings import Settings


def of_transitions(statistics: Mapping[str, Any], settings: Settings, has_random: bool) -> list[str]:
    found, total = [], statistics["diverging"].size
    if not has_random:
        remedy = "check the start values, bounds and priors, and name any random effects in `random`"
    elif settings.laplace:
        remedy = "write the random effects non-centred"
    else:
        remedy = "use laplace=True or non-centred random effects"
    if count := statistics["diverging"].sum():
        higher = "raise target_accept to 0.99, or " if settings.target_accept < 0.99 else ""
        found.append(f"{count} of {total} transitions diverged, so the draws may be biased: {higher}{remedy}")
    if (count := (statistics["tree_depth"] >= settings.max_depth).sum()) > 0.01 * total:
        found.append(
            f"{count} of {total} transitions reached the largest tree depth: look for parameters that only a prior "
            f"could pin down, or raise max_depth above {settings.max_depth}"
        )
    energy = statistics["energy"]
    if energy.shape[1] >= 20:
        with np.errstate(invalid="ignore", divide="ignore"):
            mixing = (np.square(np.diff(energy)).mean(axis=1) / energy.var(axis=1)).min()
        if mixing < 0.3:
            found.append(f"the energy mixes slowly (E-BFMI {mixing:.2f}), so the tails may be missed: {remedy}")
    return found


def of_mixing(table: pd.DataFrame, chains: int) -> list[str]:
    """`table` is a posterior's summary."""
    found = []
    # Among thousands of random effects, a few pass 1.01 by chance.
    limit = np.where(table["kind"] == "fixed", 1.01, 1.02)
    if len(rhat := table["r_hat"][table["r_hat"] > limit].sort_values(ascending=False)):
        found.append(
            f"the chains disagree about {listed(rhat.index)} (R-hat up to {rhat.iloc[0]:.3f}): take more draws, and "
            "look at plot_trace() for several modes"
        )
    ess = table[["ess_bulk", "ess_tail"]].min(axis=1)
    if len(ess := ess[ess < 100 * min(chains, 4)].sort_values()):
        found.append(
            f"the effective sample size of {listed(ess.index)} is as low as {ess.iloc[0]:.0f}: take more draws"
        )
    return found


def of_weights(pareto_k: float | None) -> list[str]:
    if pareto_k is None or not pareto_k > LARGEST_K:
        return []
    return [
        f"the random effects are far from Gaussian (Pareto k {pareto_k:.2f}), so the Laplace approximation is in "
        "doubt: check it against laplace=False"
    ]
