"""`tmbpy fit`, `sample` and `compare`."""

import argparse
import os
import secrets
import sys
import warnings
from pathlib import Path
from typing import Any

from tmbpy.cli.parsing import Status, add_command, at_least
from tmbpy.errors import ConvergenceWarning
from tmbpy.extras import require

_EPILOG = (
    "A SOURCE is a file (CSV, JSON, npz, RData or rds), one entry of it as FILE:ENTRY, or NAME=VALUE. A VALUE is a "
    "number, a list such as 1,2,NA, a JSON array, a file or text. The exit status is 3 if the results are written but "
    "should not be trusted."
)
_METHOD = ("profile", "reml", "quadrature", "normalize")
_SAMPLER = ("chains", "draws", "warmup", "thin", "target_accept", "max_depth", "seed", "cores", "engine", "metric")


class _Names(argparse.Action):
    """Separated by spaces or commas."""

    def __call__(self, parser: Any, options: Any, values: Any, option: Any = None) -> None:
        names = [name for value in values for name in value.split(",") if name]
        setattr(options, self.dest, [*(getattr(options, self.dest) or ()), *names])


_NAMES: dict[str, Any] = {"action": _Names, "nargs": "+", "metavar": "NAME"}
_REPEATED: dict[str, Any] = {"action": "extend", "nargs": "+", "default": []}
_SOURCES: dict[str, Any] = _REPEATED | {"metavar": "SOURCE"}


def add_to(commands: Any) -> None:
    method = _add_analysis(commands, "fit", "fit a model by maximum likelihood").add_argument_group("likelihood")
    method.add_argument("--profile", **_NAMES, help="fixed effects to optimise along with the random effects")
    method.add_argument("--reml", **_NAMES, help="fixed effects to integrate out")
    method.add_argument("--quadrature", type=at_least(1), metavar="N", help="Gauss-Hermite nodes, in place of Laplace")
    method.add_argument("--normalize", metavar="NAME", help="the flag of a template that needs TMB's normalize")
    sampler = _add_sampler(_add_analysis(commands, "sample", "sample a model's posterior by NUTS"))
    sampler.add_argument("--laplace", action="store_true", help="integrate the random effects out")
    _add_sampler(_add_analysis(commands, "compare", "fit a model, and sample it with and without Laplace"))


def _add_analysis(commands: Any, name: str, about: str) -> argparse.ArgumentParser:
    parser = add_command(commands, name, about, _EPILOG)
    parser.set_defaults(run=_run, analysis=name)
    parser.add_argument("model", metavar="MODEL", help="a template, or the name of a bundled model")
    parser.add_argument(
        "data", nargs="*", metavar="SOURCE", help="the data; a file may also have parameters, map, random and bounds"
    )
    parser.add_argument("-o", "--out", type=Path, metavar="DIR", help=f"a new or empty folder (MODEL-{name})")
    parser.add_argument("--plots", action="store_true", help="write figures too")

    model = parser.add_argument_group("parameters")
    model.add_argument("-p", "--parameters", **_SOURCES, help="start values, such as a=1 b=0,0.5")
    model.add_argument(
        "--size", **_REPEATED, metavar="NAME=SIZE", help="for zeros or one start value, such as u=30 m=3,4"
    )
    model.add_argument("-r", "--random", **_NAMES, help="the random effects")
    model.add_argument("--map", **_SOURCES, help="equal codes share a value and NA fixes one, as in b=1,1,NA")
    model.add_argument("--bounds", **_SOURCES, help="such as a=0,1 or a=0,inf")

    data = parser.add_argument_group("reading the data")
    data.add_argument("--factor", **_NAMES, help="labels of any kind, to be given codes from 0")
    data.add_argument("--from-one", **_NAMES, help="indices that count from 1, to be lowered by 1")
    data.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="a table's decimal mark, if it is unclear")
    data.add_argument("--skip-empty-rows", action="store_true", help="take a table's empty rows for gaps")
    return parser


def _add_sampler(parser: argparse.ArgumentParser) -> Any:
    group = parser.add_argument_group("sampler")
    group.add_argument(
        "--prior",
        **_REPEATED,
        metavar="NAME=PRIOR",
        help="such as 'a=Normal(0, 1)' or 'log_sd=HalfCauchy(10, on=exp)'",
    )
    group.add_argument("--chains", type=at_least(1), metavar="N", help="(4)")
    group.add_argument("--draws", type=at_least(1), metavar="N", help="kept of each chain (1000)")
    group.add_argument("--warmup", type=at_least(0), metavar="N", help="(as needed)")
    group.add_argument("--thin", type=at_least(1), metavar="N", help="(1)")
    group.add_argument("--target-accept", type=float, metavar="P", help="(0.8)")
    group.add_argument("--max-depth", type=at_least(1), metavar="N", help="(10)")
    group.add_argument("--seed", type=at_least(0), default=secrets.randbits(31), metavar="N", help="(a random one)")
    group.add_argument("--cores", type=at_least(1), metavar="N", help="(all)")
    group.add_argument("--engine", choices=["native", "stan"], help="(native)")
    group.add_argument("--metric", choices=["auto", "diag"], help="(auto)")
    return group


def _run(options: argparse.Namespace) -> Status:
    import tmbpy
    from tmbpy.cli import results, sources
    from tmbpy.cli.folder import new_folder

    if options.plots:
        require("matplotlib", "--plots").use("agg")
    given = sources.read(options)
    settings = {
        name: value for name in (*_METHOD, *_SAMPLER, "laplace") if (value := getattr(options, name, None)) is not None
    }
    if "prior" in options:
        settings["priors"] = sources.priors(options.prior)

    default = Path(f"{Path(options.model).stem}-{options.analysis}")
    with new_folder(options.out, default) as (out, scratch), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the result's own trouble says the same
        model = tmbpy.compile(options.model)
        given.check_names(model, settings.get("normalize"))
        result = getattr(tmbpy, options.analysis)(model, **given.arguments, **settings)
        given.note_codes(results.data_read(result))
        trouble = results.write(scratch, result, given.arguments["data"], options)
    for line in trouble:
        print(f"tmbpy: warning: {line}", file=sys.stderr)
    try:
        print(f"{result}\nResults: {out}", flush=True)
    except BrokenPipeError:  # as after `| head`; the status is still that of the results
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if results.is_interrupted(result):
        return Status.INTERRUPTED
    return Status.DOUBTFUL if trouble else Status.DONE
