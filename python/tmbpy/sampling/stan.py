"""Samples with CmdStan's own NUTS. One executable, built once, loads the core and serves every template."""

import logging
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tmbpy import _core, resources
from tmbpy.arrays import Array
from tmbpy.compiler import build, cache
from tmbpy.errors import CompileError, TmbpyError
from tmbpy.extras import require
from tmbpy.sampling.settings import STAN_WARMUP, Settings
from tmbpy.sampling.target import Target
from tmbpy.sampling.trace import Trace

_COLUMNS = {
    "lp": "lp__",
    "acceptance_rate": "accept_stat__",
    "step_size": "stepsize__",
    "energy": "energy__",
    "tree_depth": "treedepth__",
    "n_steps": "n_leapfrog__",
    "diverging": "divergent__",
}


@contextmanager
def executable() -> Iterator[Path]:
    """Builds it unless the cache has it, and keeps it there meanwhile."""
    cmdstanpy = require("cmdstanpy", 'engine="stan"')
    try:
        cmdstan = Path(cmdstanpy.cmdstan_path())
    except ValueError as error:
        raise TmbpyError(
            'engine="stan" needs CmdStan, which was not found. Install conda-forge\'s `cmdstan` package and activate '
            "its environment, or run `install_cmdstan`; the variable CMDSTAN can name another installation"
        ) from error
    sources = sorted(resources.STAN.iterdir())
    folder = cache.entry("stan", str(cmdstan), *(file.read_bytes() for file in (cmdstan / "makefile", *sources)))
    with cache.using(folder):
        if not cache.has(folder / "bridge"):
            _build(cmdstanpy, cmdstan, folder / "bridge")
        yield folder / "bridge"


def _build(cmdstanpy: Any, cmdstan: Path, built: Path) -> None:
    # Stan's makefiles cannot work in a path with spaces, which the cache may have.
    with cache.building(built.parent) as scratch, tempfile.TemporaryDirectory() as folder, _quiet():
        if not cache.has(built):
            shutil.copytree(resources.STAN, folder, dirs_exist_ok=True)
            try:
                model = cmdstanpy.CmdStanModel(
                    stan_file=Path(folder, "bridge.stan"),
                    user_header=str(Path(folder, "external.hpp")),
                    cpp_options={"LDLIBS_LANG": "-ldl"} | _own_compiler(cmdstan),
                )
            except ValueError as error:
                raise CompileError(
                    f"CmdStan at {cmdstan} cannot build the bridge:\n{str(error)[-2000:]}", str(error)
                ) from None
            cache.publish(Path(shutil.copy(model.exe_file, scratch)), built)


def _own_compiler(cmdstan: Path) -> dict[str, str]:
    """conda-forge's CmdStan links only with the compiler beside it, whether or not its environment is active."""
    compiler = next(cmdstan.parent.glob("*-conda-*-c++"), None)
    return {"CXX": str(compiler)} if compiler else {}


def run(target: Target, settings: Settings, starts: Sequence[Array], seeds: Sequence[np.random.SeedSequence]) -> Trace:
    trace = Trace(target, settings.draws, seeds)
    trace.warmup = warmup = STAN_WARMUP if settings.warmup is None else settings.warmup
    template = target.problem.inputs.model.template  # CmdStan loads its library from the cache
    with executable() as bridge, build.built(template), tempfile.TemporaryDirectory() as folder, _quiet():
        model = require("cmdstanpy", 'engine="stan"').CmdStanModel(exe_file=bridge)
        handover = Path(folder, "posterior")
        _core.write_handover(
            str(handover),
            target.problem.native,
            target.marginalises,
            [] if target.mode is None else target.mode.tolist(),
        )
        data: dict[str, Any] = {"size": target.objective.size}
        for name, path in {"library": resources.CORE_LIBRARY, "handover": handover}.items():
            data |= {name: list(os.fsencode(path)), f"{name}_length": len(os.fsencode(path))}
        try:
            model.sample(
                data,
                chains=settings.chains,
                parallel_chains=settings.workers,
                seed=int(seeds[0].generate_state(1)[0] >> 1),
                inits=[{"point": start} for start in starts],
                iter_warmup=warmup,
                iter_sampling=settings.draws * settings.thin,  # thinned below, so that no divergence is lost
                adapt_engaged=warmup > 0,
                adapt_delta=settings.target_accept if warmup else None,
                max_treedepth=settings.max_depth,
                sig_figs=17,
                output_dir=folder,
                show_progress=settings.shows_progress,
            )
        except RuntimeError as error:
            printed = "".join(file.read_text(errors="replace") for file in Path(folder).glob("*.txt"))
            reason = re.search(r"^tmbpy: (.*)", printed, re.MULTILINE)
            raise TmbpyError(f"CmdStan failed: {reason[1] if reason else error}") from None
        # From the files, whose names end in the chain's number, since cmdstanpy's result objects differ by version.
        for chain, file in enumerate(sorted(Path(folder).glob("*.csv"), key=lambda file: (len(file.name), file.name))):
            _read_chain(pd.read_csv(file, comment="#"), settings.thin, chain, trace)
    return trace


def _read_chain(table: pd.DataFrame, thin: int, chain: int, trace: Trace) -> None:
    kept = table.iloc[thin - 1 :: thin]
    statistics = {name: kept[column].to_numpy(float) for name, column in _COLUMNS.items()}
    statistics["diverging"] = table["divergent__"].to_numpy(float).reshape(-1, thin).max(axis=1)
    trace.extend(chain, kept.filter(like="point.").to_numpy(float).T, statistics)


@contextmanager
def _quiet() -> Iterator[None]:
    """cmdstanpy's log would repeat the posterior's own diagnostics."""
    logger = logging.getLogger("cmdstanpy")
    disabled, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = disabled
