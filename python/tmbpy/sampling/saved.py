"""A posterior in a saved file."""

from dataclasses import asdict, fields
from typing import Any, cast

from tmbpy import priors
from tmbpy.errors import InputError
from tmbpy.resources import FilePath
from tmbpy.sampling.settings import Engine, Metric, Settings
from tmbpy.sampling.trace import STATISTICS, Run
from tmbpy.saving import archive
from tmbpy.saving.archive import Part
from tmbpy.saving.problems import describe_problem, read_problem

_SETTINGS = ("laplace", "chains", "draws", "warmup", "thin", "target_accept", "max_depth", "metric", "engine")


def write_posterior(path: FilePath, run: Run, reported: list[str] | None) -> None:
    content = {
        "settings": {name: getattr(run.settings, name) for name in _SETTINGS} | {"laplace": bool(run.settings.laplace)},
        "priors": {name: _describe_prior(name, prior) for name, prior in (run.problem.priors or {}).items()},
        "warmup": run.warmup,
        "seconds": run.seconds,
        "draws": run.values,
        "sample_stats": run.statistics,
        "log_weights": run.log_weights,
        "reported": reported,
    }
    archive.write(path, "posterior", content | describe_problem(run.problem))


def read_posterior(document: Part) -> tuple[Run, list[str] | None]:
    problem = read_problem(document, {name: _read_prior(part) for name, part in document["priors"].entries().items()})
    settings, seconds = _read_settings(document["settings"]), document["seconds"].number()
    values = document["draws"].array([settings.chains, None, problem.size])
    document["draws"].require(values.size > 0, "at least one")
    document["seconds"].require(seconds > 0, "positive")
    grid, weights, reported = values.shape[:2], document["log_weights"], document["reported"]
    statistics = {name: document["sample_stats"][name].array(grid, kind) for name, kind in STATISTICS.items()}
    log_weights = weights.array(grid) if weights.present else None
    run = Run(problem, settings, values, statistics, log_weights, document["warmup"].whole(), seconds)
    return run, reported.texts() if reported.present else None


def _describe_prior(name: str, prior: priors.Prior) -> dict[str, Any]:
    if type(prior) not in priors.BY_NAME.values():
        raise InputError(f"priors[{name!r}] is a class of your own, which a saved file cannot hold; use pickle")
    numbers = {key: float(value) for key, value in asdict(prior).items() if key != "on"}
    return {"distribution": type(prior).__name__, "on": prior.on, **numbers}


def _read_prior(part: Part) -> priors.Prior:
    part["distribution"].require(part["distribution"].text() in priors.BY_NAME, "one of tmbpy.priors")
    kind = priors.BY_NAME[part["distribution"].text()]
    numbers = {field.name: part[field.name].number() for field in fields(kind) if field.name != "on"}
    return kind(on=part["on"].text(), **numbers)


def _read_settings(part: Part) -> Settings:
    return Settings(
        laplace=part["laplace"].flag(),
        chains=part["chains"].whole(),
        draws=part["draws"].whole(),
        warmup=part["warmup"].whole() if part["warmup"].present else None,
        thin=part["thin"].whole(),
        target_accept=part["target_accept"].number(),
        max_depth=part["max_depth"].whole(),
        metric=cast(Metric, part["metric"].text()),
        engine=cast(Engine, part["engine"].text()),
        cores=None,
        progress=None,
    )
