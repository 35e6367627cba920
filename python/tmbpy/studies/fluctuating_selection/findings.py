"""The paper's claims, each as checks of our results."""

from collections.abc import Iterator, Mapping
from itertools import product

import numpy as np
import pandas as pd

from ..claims import FEWEST_REPLICATES, Check, Claim, Statistic, above, as_often, claim, resampled
from . import tables
from .tables import METHODS
from .tasks import MODES, PARAMETERS, PRIORS, SETTINGS, VAR_PARAMETERS

_EASY, _HARD = ("mu_alpha", "mu_omega"), ("phi_theta", "log_sigma_theta")


class Replicates:
    """A column of the fits, with a row for each replicate and a column for each chosen setting."""

    def __init__(self, fits: pd.DataFrame) -> None:
        self._wide = fits.pivot(index="replicate", columns=["mode", "method", "setting"])

    def __call__(self, column: str, method: str, *settings: int, mode: str = "full") -> Statistic:
        chosen = self._wide[column]["MLE" if method == "MLE" else mode][method]
        return np.asarray(chosen[list(settings or SETTINGS)], float)

    def mean(self, column: str, method: str, *settings: int) -> Statistic:
        return resampled(self(column, method, *settings))

    def exceeds(self, column: str, larger: str, smaller: str) -> Check:
        return above(f"mean {column}, {larger} above {smaller}", self.mean(column, larger), self.mean(column, smaller))


def of_simulations(
    fits: pd.DataFrame, single: pd.DataFrame, errors: pd.DataFrame, truth: Mapping[str, float]
) -> Iterator[Claim]:
    """`fits` has the replicates under Stan's metric, `single` the tables' fits, and `errors` Figure 1's numbers."""
    results = Replicates(fits)
    yield from _recovery(results, truth)
    yield from _priors(results)
    yield from _divergences(single, results)
    yield from _sizes(results, truth)
    yield from _figure1(errors, fits.loc[fits["setting"] == 3, "replicate"].drop_duplicates())
    yield from _efficiency(Replicates(tables.with_efficiency(fits)))
    agree = tables.modes_agree(fits, ["replicate", "setting", "method"], PARAMETERS).astype(float).unstack([1, 2])
    yield claim(
        "Full and Laplace sampling give matching posteriors for simulated data.",
        above(f"share of {agree.count().sum()} pairs of runs that agree, above 0.95", resampled(agree), 0.95),
    )


def _recovery(results: Replicates, truth: Mapping[str, float]) -> Iterator[Claim]:
    def relative_rmse(name: str, method: str) -> Statistic:
        return resampled((results(name, method) / truth[name] - 1) ** 2) ** 0.5

    yield claim(
        "All methods recover mu_alpha and mu_omega well.",
        (
            above(f"{method}: 0.05 above RMSE / truth of {name}", 0.05, relative_rmse(name, method))
            for name, method in product(_EASY, METHODS)
        ),
    )
    yield claim(
        "phi_theta and log sigma_theta are harder.",
        (
            above(f"{method}: RMSE / truth, {hard} above {easy}", *(relative_rmse(n, method) for n in (hard, easy)))
            for hard, easy, method in product(_HARD, _EASY, METHODS)
        ),
    )
    yield claim(
        "phi_theta is not always underestimated.",
        (
            above(f"{method}: share too high", resampled(results("phi_theta", method) > truth["phi_theta"]), 0)
            for method in METHODS
        ),
    )


def _priors(results: Replicates) -> Iterator[Claim]:
    others = "MLE", "Prior2"
    yield claim(
        "Prior1 tends to give a smaller mu_theta than the other two methods.",
        (results.exceeds("mu_theta", other, "Prior1") for other in others),
    )
    for name in _HARD:
        yield claim(
            f"Prior1 tends to give a larger {name} than the other two methods.",
            (results.exceeds(name, "Prior1", other) for other in others),
        )
    gaps = {n: abs(results(n, "Prior2") - results(n, "MLE")) / results(f"{n}_sd", "MLE") for n in PARAMETERS}
    yield claim(
        "Prior2 is near the MLE.",
        (above(f"1 above the mean gap in {name}, in standard errors", 1, resampled(gaps[name])) for name in gaps),
    )
    yield claim(
        "Prior2 gives a smaller log sigma_theta than the other two, and smaller sds for it and for phi_theta.",
        (
            results.exceeds(column, other, "Prior2")
            for column, other in product(["log_sigma_theta", "log_sigma_theta_sd", "phi_theta_sd"], METHODS[:2])
        ),
    )


def _divergences(single: pd.DataFrame, results: Replicates) -> Iterator[Claim]:
    first, second = (single["divergences"][(single["method"] == p) & (single["mode"] == "full")] > 0 for p in PRIORS)
    shares = [resampled(results("divergences", prior) > 0) for prior in PRIORS]
    yield claim(
        "Prior1 sometimes gives a divergence or two, and Prior2 none.",
        as_often("the tables' fits that diverge under Prior1", first, 2, total=4),
        as_often("the tables' fits that diverge under Prior2", second, 0, total=4),
        above("share of replicates that diverge, Prior1 above Prior2", *shares),
    )


def _sizes(results: Replicates, truth: Mapping[str, float]) -> Iterator[Claim]:
    def sd_ratio(name: str, more: int, fewer: int) -> tuple[str, Statistic]:
        top, bottom = (resampled(np.hstack([results(f"{name}_sd", m, s) for m in METHODS])) for s in (more, fewer))
        return f"mean sd of {name}, setting {more} / {fewer}", top / bottom

    names = ["mu_theta", *_HARD]
    years, broods = [sd_ratio(name, 4, 2) for name in names], [sd_ratio(name, 4, 3) for name in names]
    yield claim("More years sharpen the estimates.", (above(f"1 above the {label}", 1, x) for label, x in years))
    yield claim(
        "More broods a year need not: four times as many do far less than halve the sds.",
        (above(f"{label} above 0.75", ratio, 0.75) for label, ratio in broods),
    )

    name = "log_sigma_theta"
    yield claim(
        "With 25 years the priors pull sigma_theta down, Prior2 most, whatever the number of broods.",
        (
            above(f"setting {setting}: true {name} above {prior}'s", truth[name], results.mean(name, prior, setting))
            for setting, prior in product((1, 2), PRIORS)
        ),
        (above(f"setting {s}: Prior1's above Prior2's", *(results.mean(name, p, s) for p in PRIORS)) for s in (1, 2)),
    )
    pull = {
        years: resampled((results(name, "Prior1", *s) - results(name, "Prior2", *s)) / results(f"{name}_sd", "MLE", *s))
        for years, s in {25: (1, 2), 50: (3, 4)}.items()
    }
    yield claim(
        "With 50 years the data dominate.",
        above(f"the priors' gap in {name}, in standard errors, at 25 years above 50", pull[25], pull[50]),
        above("1.96 above that gap at 50 years", 1.96, pull[50]),
    )


def _figure1(errors: pd.DataFrame, replicates: "pd.Series[int]") -> Iterator[Claim]:
    yield claim(
        "Figure 1: 44 of 50 replicates have fewer than 3 divergences.",
        as_often("kept", replicates.isin(errors.index), 44, total=50),
    )
    if errors.empty:
        return
    phi, scale = (pd.DataFrame(errors[name]) for name in _HARD)

    def share_best(table: pd.DataFrame, method: str) -> Statistic:
        return resampled(table[method] == table.min(axis=1))

    yield claim(
        "Figure 1: Prior1 is the best for phi_theta in most replicates.",
        above("its share", share_best(phi, "Prior1"), 0.5),
    )
    largest, gap = phi.max().max(), abs(resampled(phi["Prior2"]) / resampled(phi["MLE"]) - 1)
    yield claim(
        "Figure 1: for phi_theta the MLE and Prior2 are alike, and some errors reach 0.4.",
        above("25% above the gap in their mean errors", 0.25, gap),
        Check(
            bool(largest >= 0.35) if len(phi) >= FEWEST_REPLICATES else None,
            f"largest error {largest:.2f}, for 0.35 or more",
        ),
    )
    yield claim(
        "Figure 1: no method wins for log sigma_theta.",
        (above(f"2/3 above the share that {method} wins", 2 / 3, share_best(scale, method)) for method in METHODS),
    )


def _efficiency(results: Replicates) -> Iterator[Claim]:
    def logs(setting: int, mode: str) -> Statistic:
        return np.log(np.hstack([results("ess_per_second", prior, setting, mode=mode) for prior in PRIORS]))

    lead = {s: np.exp(resampled(logs(s, "full") - logs(s, "Laplace"), np.nanmedian)) for s in SETTINGS}
    yield claim(
        "Full sampling is the more efficient in settings 1 to 3.",
        (above(f"setting {s}: median of full / Laplace", lead[s], 1) for s in (1, 2, 3)),
    )
    yield claim(
        "Full sampling does best against Laplace sampling in setting 1.",
        (above(f"full / Laplace, setting 1 above {s}", lead[1], lead[s]) for s in (2, 3)),
    )
    yield claim("Laplace sampling is ahead in setting 4.", above("1 above the median of full / Laplace", 1, lead[4]))
    yield claim(
        "Laplace sampling's efficiency is the less variable in setting 4.",
        above("sd of log efficiency, full above Laplace", *(resampled(logs(4, mode), np.nanstd) for mode in MODES)),
    )


def of_case_study(ranking: pd.DataFrame, mle: pd.DataFrame, runs: pd.DataFrame, obstacle: str) -> Iterator[Claim]:
    """There is one data set, so these are plain comparisons. `runs` are those under Stan's metric."""
    best, chosen = ranking.iloc[0], mle.iloc[0]
    fits = pd.concat([mle, runs[runs["mode"] == "full"]]).set_index("method")

    def ordered(column: str, larger: str, smaller: str) -> Check:
        a, b = fits[column][larger], fits[column][smaller]
        return Check(None if np.isnan(a - b) else bool(a > b), f"{column}, {larger} above {smaller}: {a:.4g}, {b:.4g}")

    evidence = f"the lowest AIC has {best['varying']} varying; the paper's model is {chosen['delta_aic']:.2f} above it"
    gap = abs(fits["phi_theta"]["Prior2"] - fits["phi_theta"]["MLE"]) / fits["phi_theta_sd"]["MLE"]
    speeds = tables.with_efficiency(runs).pivot(index="method", columns="mode", values="ess_per_second")
    agree = tables.modes_agree(runs, ["method"], VAR_PARAMETERS)
    findings = {
        "AIC selects correlated AR(1) states for alpha and theta, with a constant width.": [
            Check(bool(chosen["delta_aic"] == 0), evidence)
        ],
        "the MLE and Prior2 agree on phi_theta.": [Check(bool(gap < 0.5), f"{gap:.2f} standard errors apart, of 0.5")],
        "Prior2 has smaller sds than the MLE, except for rho.": [
            ordered(f"{name}_sd", *(("Prior2", "MLE") if name == "rho" else ("MLE", "Prior2")))
            for name in VAR_PARAMETERS
        ],
        "Prior1 gives the largest and least certain log sigma_theta.": [
            ordered(f"log_sigma_theta{part}", "Prior1", other) for part in ("", "_sd") for other in ("MLE", "Prior2")
        ],
        "Laplace sampling is about half as efficient as full sampling.": [
            Check(bool(1 / 3 < ratio < 0.75), f"{prior}: Laplace / full is {ratio:.2f}, for 1/3 to 3/4")
            for prior, ratio in (speeds["Laplace"] / speeds["full"]).items()
        ],
        "full and Laplace sampling give matching posteriors.": [
            Check(bool(same), f"{prior}: they {'agree' if same else 'differ, or one failed'}")
            for prior, same in agree.items()
        ],
    }
    return (claim(f"Great tits: {text}", checks, obstacle=obstacle) for text, checks in findings.items())
