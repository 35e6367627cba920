"""`tmbpy study`: reproduces a published simulation study."""

import argparse
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tmbpy.cli.parsing import Status, add_command, at_least
from tmbpy.errors import InputError, TmbpyError
from tmbpy.extras import require

if TYPE_CHECKING:
    from tmbpy.studies.report import Report
    from tmbpy.studies.runs import Runs

_CONNECT_SECONDS = 10


def add_to(commands: Any) -> None:
    parser = add_command(commands, "study", "reproduce a published simulation study")
    studies = parser.add_subparsers(required=True, metavar="STUDY")

    parser = _add_study(studies, "fluctuating-selection", "Cao and Tufto (2021): MLE, full NUTS and Laplace NUTS")
    parser.set_defaults(prepare=_fluctuating_selection)
    parser.add_argument("--replicates", type=at_least(1), metavar="N", help="data sets of each setting (50)")
    parser.add_argument(
        "--default-replicates",
        type=at_least(1),
        metavar="N",
        help="how many of them tmbpy's default sampler also runs on (all)",
    )
    parser.add_argument(
        "--data", type=Path, metavar="CSV", help="broods for the case study: year, laying_date and fledglings"
    )
    parser.add_argument("--drop-zeros", action="store_true", help="leave the broods with no fledglings out of it")
    parser.add_argument("--case-study-only", action="store_true", help="skip the simulations")

    parser = _add_study(studies, "variance-priors", "Brehm et al. (2021): inverse gamma against half-t priors")
    parser.set_defaults(prepare=_variance_priors)
    each = "one number, or one for each of the three models"
    parser.add_argument("--replicates", type=at_least(1), nargs="+", metavar="N", help=f"data sets (100): {each}")
    parser.add_argument("--draws", type=at_least(20), nargs="+", metavar="N", help=f"of each chain (2500): {each}")


def _add_study(studies: Any, name: str, about: str) -> argparse.ArgumentParser:
    parser = add_command(studies, name, about)
    parser.set_defaults(run=_run, name=name)
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help=f"the folder for the results ({name}); a second run resumes from it"
    )
    parser.add_argument("--quick", action="store_true", help="a small trial of about a minute")
    parser.add_argument("--seed", type=at_least(0), default=0, metavar="N", help="(0)")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--workers", type=at_least(1), metavar="N", help="processes here (one for each core)")
    where.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler, such as tcp://10.0.0.1:8786")
    return parser


def _run(options: argparse.Namespace) -> Status:
    from tmbpy.studies.runs import Runs

    require("jinja2", "tmbpy study")
    require("matplotlib", "tmbpy study").use("agg")
    reproduce = options.prepare(options)
    out = (options.out or Path(options.name + "-quick" * options.quick)).expanduser()
    if out.exists() and not out.is_dir():
        raise InputError(f"--out needs a folder, but {out} is a file")
    if out.is_dir() and any(out.iterdir()) and not (out / "replicates" / options.name).is_dir():
        raise InputError(f"{out} has other files, which the report could overwrite; choose a new or empty --out")
    with _executor(options.scheduler) as executor:
        try:
            report = reproduce(Runs(out, options.name, options.seed, options.workers, executor))
        except KeyboardInterrupt:
            raise KeyboardInterrupt(f"interrupted; the same command resumes from {out}") from None
    print(f"Claims: {report.tally}\nReport: {out / 'report.html'}")
    return Status.DONE


def _fluctuating_selection(options: argparse.Namespace) -> "Callable[[Runs], Report]":
    from tmbpy.studies import fluctuating_selection as study

    size = study.QUICK if options.quick else study.PAPER
    replicates = options.replicates or size.replicates
    size = replace(size, replicates=replicates, default_replicates=options.default_replicates or replicates)
    broods = study.Broods.read(options.data, options.drop_zeros)
    return partial(study.reproduce, size=size, broods=broods, case_study_only=options.case_study_only)


def _variance_priors(options: argparse.Namespace) -> "Callable[[Runs], Report]":
    from tmbpy.studies import variance_priors as study

    size = study.QUICK if options.quick else study.PAPER
    if options.replicates:
        replicates = _for_each_model("--replicates", options.replicates)
        size = replace(size, replicates=replicates, reml_replicates=max(replicates))
    if options.draws:
        size = replace(size, draws=_for_each_model("--draws", options.draws))
    return partial(study.reproduce, size=size)


def _for_each_model(option: str, counts: list[int]) -> tuple[int, ...]:
    if len(counts) not in (1, 3):
        raise InputError(f"{option} takes one number, or one for each of the three models, but has {len(counts)}")
    return tuple(counts * (3 // len(counts)))


@contextmanager
def _executor(address: str | None) -> Iterator[Executor | None]:
    if address is None:
        yield None
        return
    distributed = require("distributed", "--scheduler")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise TmbpyError(f"no Dask scheduler answers at {address!r}: {error}") from None
    with client:
        if max(client.nthreads().values(), default=1) > 1:
            raise InputError(
                "the study measures each fit by its process's CPU time, so the workers must have one thread each: "
                "dask worker ADDRESS --nthreads 1 --nworkers N"
            )
        yield client.get_executor(pure=False)
