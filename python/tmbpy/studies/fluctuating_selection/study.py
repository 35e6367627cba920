"""Runs the study and writes its report."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..report import Report
from ..runs import Runs
from . import case_study, simulations
from .broods import Broods

#: The paper's sampler, with 3000 iterations a chain, and tmbpy's with all its defaults.
SAMPLERS: dict[str, Mapping[str, Any]] = {
    "stan": {"metric": "diag", "warmup": 1000, "draws": 1000, "thin": 2, "target_accept": 0.95},
    "default": {},
}


@dataclass(frozen=True)
class Size:
    #: Data sets of each setting, and how many of them the default sampler also runs on.
    replicates: int = 50
    default_replicates: int = 50
    #: Replaces the samplers' settings.
    shortcuts: Mapping[str, int] | None = None


PAPER = Size()
QUICK = Size(2, 2, {"chains": 1, "warmup": 100, "draws": 200, "thin": 1, "max_depth": 6})


def reproduce(runs: Runs, size: Size = PAPER, broods: Broods | None = None, case_study_only: bool = False) -> Report:
    broods = broods or Broods.read()
    samplers = {name: {**sampler, **(size.shortcuts or {})} for name, sampler in SAMPLERS.items()}
    report = Report(
        runs.out,
        "Fluctuating selection: maximum likelihood, full NUTS and Laplace NUTS",
        "A reproduction of Cao and Tufto (2021), arXiv 2101.05635. Few of its numbers were available, and those are "
        "shown beside ours. Prior1 is a half-Cauchy(10) for sigma_theta, and Prior2 a normal(1, 0.5) for its log.",
        broods.description,
        "The paper has 50 replicates, and 4 chains of 3000 iterations. This run has two samplers, both tmbpy's NUTS. "
        f"“stan” learns a diagonal metric as Stan does, with {samplers['stan']}. “default” takes its metric from the "
        f"mode, with {samplers['default'] or 'all the default settings'}.",
    )
    # First, so that a problem with the user's data shows at once.
    case_study.add(report, runs, samplers, broods)
    if not case_study_only:
        simulations.add(report, runs, samplers, {"stan": size.replicates, "default": size.default_replicates})
    report.finish(runs.sizes())
    return report
