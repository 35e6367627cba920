"""The paper's claims, each as checks of our results."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from ..claims import FEWEST_REPLICATES, Check, Claim, Statistic, above, as_often, claim, resampled, within
from .reference import is_miss
from .tables import SCENARIO
from .tasks import BETA1, PRIORS

#: (inverse gamma, half-t)
PAIRS = [(number, number + 1) for number in range(5, 15, 2)]
RIGHT_SCALE = PAIRS[:3]
HALF_T = [3, 4, *(ht for _, ht in PAIRS)]
PAPER_DRAWS = 2500


class Scenario:
    """One parameter's results in one scenario, as statistics by prior."""

    def __init__(self, rows: pd.DataFrame, model: int, n: int, tau: float, parameter: str = "tau") -> None:
        rows = rows[(rows[[*SCENARIO, "parameter"]] == [model, n, tau, parameter]).all(axis=1)]
        self.name, self.truth = f"Model {model}{f', n = {n}' * (model == 2)}, tau = {tau:g}", rows["truth"].iloc[0]
        self._wide = rows.pivot(index="replicate", columns="prior")

    def __call__(self, measure: str, prior: int) -> Statistic:
        fits = self._wide.xs(prior, axis=1, level="prior")
        match measure:
            case "bias":
                return resampled(fits["estimate"] - self.truth)
            case "|bias|":
                return abs(self("bias", prior))
            case "RMSE":
                return resampled((fits["estimate"] - self.truth) ** 2) ** 0.5
            case "length":
                return resampled(fits["upper"] - fits["lower"])
            case "coverage":
                return resampled((fits["lower"] <= self.truth) & (self.truth <= fits["upper"]))
            case "median ESS":
                return resampled(fits["ess"], np.nanmedian)
            case "mean R-hat":
                return resampled(fits["r_hat"])
        raise KeyError(measure)

    def falls(self, measure: str, *orders: Iterable[int]) -> list[Check]:
        """Along each order of priors."""
        return [
            above(f"{measure} of P-{a} above P-{b}", self(measure, a), self(measure, b))
            for order in orders
            for a, b in pairwise(order)
        ]

    def over(self, *priors: int, by: float = 0) -> list[Check]:
        return [above(f"bias / tau of P-{k} above {by:g}", self("bias", k) / self.truth, by) for k in priors]

    def under(self, *priors: int, by: float = 0) -> list[Check]:
        return [above(f"-bias / tau of P-{k} above {by:g}", -self("bias", k) / self.truth, by) for k in priors]

    def ratios(self, measure: str, pairs: Iterable[tuple[int, int]], low: float, high: float) -> list[Check]:
        return [within(f"{measure}, P-{a} / P-{b}", self(measure, a) / self(measure, b), low, high) for a, b in pairs]

    def diverged(self, prior: int) -> "pd.Series[bool]":
        return pd.Series(self._wide["divergences", prior] > 0)

    def diverges(self, published: dict[int, int], others: Iterable[int] = PRIORS) -> list[Check]:
        """`published` has the percentage of data sets with divergences, where that is not 0."""
        return [as_often(f"P-{k} diverges in", self.diverged(k), published.get(k, 0)) for k in others]


def claims(rows: pd.DataFrame, reml: pd.DataFrame, published: pd.DataFrame, draws: dict[int, int]) -> list[Claim]:
    small, middle, large = (Scenario(rows, 1, 8, tau) for tau in (0.4, 2, 10))
    few, many = (Scenario(rows, 2, n, 0.1) for n in (10, 30))
    short = {
        model: f"This depends on the chains' length: {PAPER_DRAWS} draws in the paper, and {count} here."
        * (count != PAPER_DRAWS)
        for model, count in draws.items()
    }
    return [
        *_quoted(published),
        *_small_tau(small),
        *_middle_tau(middle),
        *_large_tau(large),
        *_model2(rows, few, many),
        *_reml(reml),
        *_overall(rows),
        *_model1_sampling(small, middle, large, short[1]),
        *_model2_sampling(few, many, short[2]),
    ]


def _flipped(pairs: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    return [(b, a) for a, b in pairs]


def _quoted(published: pd.DataFrame) -> Iterator[Claim]:
    for (model, measure), cells in published.assign(miss=is_miss(published)).groupby(["model", "measure"]):
        checks = [
            Check(
                not cell["miss"] if cell["replicates"] >= FEWEST_REPLICATES else None,
                "n = {n}, tau = {tau:g}, P-{prior}: {ours:.3g}, for {published:g} (z = {z:.1f})".format_map(cell),
            )
            for cell in cells.to_dict("records")
        ]
        yield claim(f"Model {model}: each {measure} that the paper quotes.", checks)


def _small_tau(s: Scenario) -> Iterator[Claim]:
    yield claim(
        f"{s.name}: P-1 to P-4 overestimate badly, P-2 most.",
        s.over(1, 2, 3, 4, by=1),
        s.falls("bias", (2, 1), (2, 3), (2, 4)),
    )
    yield claim(f"{s.name}: the bias falls as nu grows.", s.falls("bias", (5, 7, 9), (6, 8, 10)))
    yield claim(f"{s.name}: at the right scale, HT has the smaller RMSE for every nu.", s.falls("RMSE", *RIGHT_SCALE))
    yield claim(f"{s.name}: HT has the shorter interval only at nu = 1.", s.falls("length", (5, 6), (8, 7), (10, 9)))
    yield claim(
        f"{s.name}: P-11 is biased further up than P-12, but is shorter.",
        s.falls("bias", (11, 12)),
        s.falls("length", (12, 11)),
    )
    yield claim(
        f"{s.name}: P-13 and P-14 are biased down, and P-13 wins on bias, RMSE and length.",
        s.under(13, 14),
        *(s.falls(measure, (14, 13)) for measure in ("|bias|", "RMSE", "length")),
    )


def _middle_tau(s: Scenario) -> Iterator[Claim]:
    yield claim(
        f"{s.name}: P-1 and P-4 underestimate, P-2 and P-3 overestimate, and the HT one by more each time.",
        s.under(1, 4),
        s.over(2, 3),
        s.falls("|bias|", (4, 1), (3, 2)),
    )
    yield claim(
        f"{s.name}: at the right scale, IG has the larger absolute bias and RMSE, except at nu = 10.",
        *(s.falls(measure, (5, 6), (7, 8), (10, 9)) for measure in ("|bias|", "RMSE")),
    )
    yield claim(
        f"{s.name}: the lengths match at nu = 1, and then IG's are much shorter.",
        above("5% above the gap at nu = 1", 0.05, abs(s("length", 5) / s("length", 6) - 1)),
        (above(f"0.9 of P-{ht}'s above P-{ig}'s", 0.9 * s("length", ht), s("length", ig)) for ig, ht in PAIRS[1:3]),
    )
    yield claim(
        f"{s.name}: in bias, P-11 > P-12 > 0 > P-13 > P-14.",
        s.falls("bias", (11, 12), (13, 14)),
        s.over(12),
        s.under(13),
    )


def _large_tau(s: Scenario) -> Iterator[Claim]:
    yield claim(f"{s.name}: P-1, P-2 and P-4 fail badly.", s.under(1, 2, 4, by=0.25))
    yield claim(
        f"{s.name}: at the right scale, IG overestimates and HT underestimates by more.",
        s.over(5, 7, 9),
        s.under(6, 8, 10),
        s.falls("|bias|", *_flipped(RIGHT_SCALE)),
    )
    yield claim(
        f"{s.name}: at the right scale, IG wins on RMSE and length, and P-10's interval is about twice P-9's.",
        *(s.falls(measure, *_flipped(RIGHT_SCALE)) for measure in ("RMSE", "length")),
        s.ratios("length", [(10, 9)], 1.75, 2.25),
    )
    yield claim(
        f"{s.name}: P-11 overestimates strongly, and P-12 is nearly unbiased.",
        s.over(11, by=0.25),
        above("0.2 above |bias| / tau of P-12", 0.2, s("|bias|", 12) / s.truth),
    )
    yield claim(
        f"{s.name}: P-13 and P-14 underestimate, and P-14 is worse in bias, RMSE and length.",
        s.under(13, 14),
        *(s.falls(measure, (14, 13)) for measure in ("|bias|", "RMSE", "length")),
    )
    schools = np.array([28, 8, -3, 7, -1, 1, 18, 12]), np.array([15, 10, 16, 11, 9, 11, 10, 18])
    real, implied = schools[0].std(ddof=1), np.sqrt(np.mean(2.61**2 + schools[1] ** 2))
    yield claim(
        "Model 1: tau = 2.61 recreates the spread of the real schools' estimates.",
        Check(bool(abs(implied / real - 1) < 0.1), f"it implies an sd of {implied:.4g}, not within 10% of {real:.4g}"),
    )


def _model2(rows: pd.DataFrame, few: Scenario, many: Scenario) -> Iterator[Claim]:
    yield claim(f"{few.name}: P-1 to P-4 do poorly.", few.over(1, 2, 4, by=0.5), few.over(3))
    yield claim(
        f"{few.name}: among the HT priors, P-4 has the largest bias and the longest interval.",
        *(few.falls(measure, *((4, k) for k in HALF_T if k != 4)) for measure in ("bias", "length")),
    )
    mean_bias = [np.mean([s("|bias|", k) for k in PRIORS], axis=0) for s in (few, many)]
    yield claim(
        "Model 2, tau = 0.1: the biases are smaller with n = 30.",
        above("mean |bias| of the 14 priors, n = 10 above n = 30", *mean_bias),
    )
    alike, unbiased, covered = [], [], []
    for _, (model, n, tau) in rows[rows["model"] == 2][SCENARIO].drop_duplicates().iterrows():
        s = Scenario(rows, int(model), int(n), tau, "beta[1]")
        bias, coverage = (np.array([s(measure, k) for k in PRIORS]) for measure in ("bias", "coverage"))
        alike.append(above(f"{s.name}: 5% of beta1 above the range of the means", 0.05 * BETA1, np.ptp(bias, axis=0)))
        unbiased.append(within(f"{s.name}: bias", bias.mean(axis=0), -0.01, 0.01))
        covered.append(within(f"{s.name}: coverage", coverage.mean(axis=0), 0.93, 1))
    yield claim("Model 2: beta1 is nearly the same under all 14 priors.", alike)
    yield claim("Model 2: beta1 is nearly unbiased, and well covered.", unbiased, covered)


def _reml(rows: pd.DataFrame) -> Iterator[Claim]:
    zeros, means = [], {True: [], False: []}  # type: list[Check], dict[bool, list[Check]]
    for _, fits in rows.groupby(["n", "tau"]):
        n, tau = fits["n"].iloc[0], fits["tau"].iloc[0]
        label, mean, tiny = f"n = {n}, tau = {tau:g}", resampled(fits["estimate"]), bool(tau == 0.1)
        zeros.append(as_often(f"{label}: zero in", fits["estimate"] == 0, {10: 51, 30: 37}[n] * tiny))
        means[tiny].append(
            above(f"{label}: mean above tau", mean, tau) if tiny else above(f"{label}: tau above mean", tau, mean)
        )
    yield claim("REML gives zero for 51% (n = 10) and 37% (n = 30) of data sets at tau = 0.1, and never above.", zeros)
    yield claim("REML overestimates tau = 0.1 on average.", means[True])
    yield claim("REML slightly underestimates tau = 1 and 10.", means[False])


def _overall(rows: pd.DataFrame) -> Iterator[Claim]:
    cells = rows[rows["parameter"].isin(["tau", "tau_b"])][[*SCENARIO, "parameter"]].drop_duplicates()
    scenarios = [Scenario(rows, *cell) for cell in cells.itertuples(index=False)]

    def excess_of_ig(measure: str) -> Statistic:
        return np.array([s(measure, ig) - s(measure, ht) for s in scenarios for ig, ht in PAIRS])

    total = len(scenarios) * len(PAIRS)
    less_biased, shorter = (
        np.heaviside(gaps, 0).sum(axis=0) for gaps in (excess_of_ig("|bias|"), -excess_of_ig("length"))
    )
    yield claim("Overall, HT is less biased in most settings.", above(f"pairs of {total}", less_biased, total / 2))
    yield claim(
        "Overall, IG has similar coverage and shorter intervals.",
        above("0.05 above the mean gap in coverage", 0.05, abs(excess_of_ig("coverage")).mean(axis=0)),
        above(f"pairs of {total} in which IG is shorter", shorter, total / 2),
    )


def _model1_sampling(small: Scenario, middle: Scenario, large: Scenario, short: str) -> Iterator[Claim]:
    for s, text, shares in [
        (small, "28% of data sets diverge under P-2, 1% under P-5, and none otherwise", {2: 28, 5: 1}),
        (middle, "32% of data sets diverge under P-2, and none otherwise", {2: 32}),
        (large, "25% of data sets diverge under P-1, and none otherwise", {1: 25}),
    ]:
        yield claim(f"{s.name}: {text}.", s.diverges(shares), obstacle=short)
    for s, most, least in (small, 1.0005, 4500), (large, 1.0015, 2500):
        yield claim(
            f"{s.name}: the mean R-hat rounds to at most {most - 0.0005:.3f}, and the median ESS is at least {least}.",
            (within(f"P-{k}, mean R-hat", s("mean R-hat", k), 0, most) for k in PRIORS),
            (within(f"P-{k}, median ESS", s("median ESS", k), least, np.inf) for k in PRIORS),
            obstacle=short,
        )
    for s, pairs, text, low, high in [
        (small, _flipped(PAIRS), "HT's ESS is {} to {} times IG's", 1.4, 2.4),
        (middle, _flipped(PAIRS), "HT's ESS is {} to {} times IG's", 1.19, 1.93),
        (large, PAIRS, "IG's ESS is {} to {} times HT's", 1.13, 1.68),
    ]:
        yield claim(f"{s.name}: {text.format(low, high)}.", s.ratios("median ESS", pairs, low, high))


def _model2_sampling(few: Scenario, many: Scenario, short: str) -> Iterator[Claim]:
    yield claim(
        f"{few.name}: every HT prior diverges in 79% to 92% of data sets, and no IG prior but P-2 ever does.",
        (as_often(f"P-{k} diverges in", few.diverged(k), 79, 92) for k in HALF_T),
        few.diverges({}, [1, *(ig for ig, _ in PAIRS)]),
        obstacle=short,
    )
    yield claim(f"{few.name}: IG has the better R-hat.", few.falls("mean R-hat", *_flipped(PAIRS)))
    yield claim(f"{few.name}: IG's median ESS is 2.1 to 8.2 times HT's.", few.ratios("median ESS", PAIRS, 2.1, 8.2))
    shares = [np.mean([resampled(s.diverged(k)) for k in PRIORS], axis=0) for s in (few, many)]
    yield claim(
        "Model 2, tau = 0.1: with n = 30, fewer data sets diverge.",
        above("share over all priors, n = 10 above n = 30", *shares),
    )
    yield claim(
        "Model 2, tau = 0.1: with n = 30, the ESS is worse, except under P-1.",
        (above(f"P-{k}, n = 10 above n = 30", few("median ESS", k), many("median ESS", k)) for k in PRIORS[1:]),
    )
