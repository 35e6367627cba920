"""`run`."""

import inspect
import itertools
import json
import warnings
from collections.abc import Generator, Iterable, Mapping, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, as_completed
from contextlib import closing, nullcontext
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from tmbpy.errors import InputError, TmbpyError, whole_number
from tmbpy.progress import is_watched
from tmbpy.resources import FilePath
from tmbpy.simulation.fingerprint import fingerprint
from tmbpy.simulation.replicate import RESERVED, Outcome, Replicate, Task, setting_key
from tmbpy.simulation.store import opened

Settings: TypeAlias = Mapping[str, Any] | Iterable[Mapping[str, Any]] | pd.DataFrame


class FailedReplicateWarning(UserWarning):
    """Some replicates of a study raised an exception, so they have no results."""


def run(
    task: Task,
    settings: Settings,
    replicates: int,
    *,
    seed: int = 0,
    store: FilePath | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool | str | None = None,
) -> pd.DataFrame:
    """Calls `task(rng, **setting)` for each setting and replicate, and returns all the rows that it returns.

    `settings` maps names to lists of values, which are crossed, or has a dict or a row for each setting. The task
    returns a dict, several, or a data frame. The result also has the setting, the `replicate` and any `error`.
    Each `rng` depends only on the seed, the setting's values and the replicate. `store` names a file that keeps
    what has finished, for a later call to resume from. The tasks run in `workers` processes, by default one for each
    core, or on `executor`. `progress` switches the bar on or off, or gives it a title.
    """
    _check_options(replicates, seed, workers, executor)
    grid = _grid(task, settings)
    # Replicate by replicate, so that an unfinished study has covered every setting.
    plan = [Replicate(task, setting, number, int(seed)) for number in range(replicates) for setting in grid]
    with opened(store) as saved:
        if store is not None:
            saved.claim({"seed": str(seed), **fingerprint(task)}, list(map(setting_key, grid)))
        outcomes = saved.finished()
        waiting = [replicate for replicate in plan if replicate.key not in outcomes]
        failures = []
        with (
            _bar(progress, len(plan), len(waiting)) as bar,
            closing(_completed(waiting, workers, executor)) as arrivals,
        ):
            for replicate, outcome in arrivals:
                saved.add(replicate.key, outcome)
                outcomes[replicate.key] = outcome
                if outcome.error:
                    failures.append(f"replicate {replicate.number} of {replicate.setting}: {outcome.error}")
                    bar.set_postfix(failed=len(failures), refresh=False)
                bar.update()
    if failures:
        message = f"{len(failures)} of {len(plan)} replicates failed (see the column `error`), such as {failures[0]}"
        warnings.warn(message, FailedReplicateWarning, stacklevel=2)
    return _table(grid, replicates, outcomes)


def _check_options(replicates: int, seed: int, workers: int | None, executor: Executor | None) -> None:
    whole_number("replicates", replicates, 1)
    whole_number("seed", seed, 0)
    if workers is not None:
        whole_number("workers", workers, 1)
    if executor is not None and not isinstance(executor, Executor):
        raise InputError(
            f"executor must be a concurrent.futures.Executor, but is a {type(executor).__name__}; "
            "a Dask client gives one by client.get_executor()"
        )
    if executor is not None and workers is not None:
        raise InputError("an executor has its own workers, so give `workers` or `executor` but not both")


def _grid(task: Task, settings: Settings) -> list[dict[str, Any]]:
    if isinstance(settings, pd.DataFrame):
        settings = [{str(name): value for name, value in row.items()} for row in settings.to_dict("records")]
    elif isinstance(settings, Mapping):
        levels = [[level] if isinstance(level, str) or not np.iterable(level) else level for level in settings.values()]
        settings = [dict(zip(settings, values, strict=True)) for values in itertools.product(*levels)]
    grid = [_checked(task, setting) for setting in settings]
    if not grid:
        raise InputError("settings is empty, or has a name with no values")
    keys = pd.Index(map(setting_key, grid))
    if keys.has_duplicates:
        raise InputError(f"settings has {keys[keys.duplicated()][0]} twice, which would repeat the same data sets")
    return grid


def _checked(task: Task, setting: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(setting, Mapping):
        raise InputError(f"a setting must be a dict of the task's arguments, but one is {setting!r:.60}")
    plain = {name: value.item() if isinstance(value, np.generic) else value for name, value in setting.items()}
    for name, value in plain.items():
        if name in RESERVED:
            raise InputError(f"a setting cannot be called {name!r}, which is a column of every study")
        if not (value is None or isinstance(value, int | float | str)):
            raise InputError(
                f"the setting {name!r} must be a number or text, but is a {type(value).__name__}; "
                "give it a label, and look that up in the task"
            )
    try:
        inspect.signature(task).bind("rng", **plain)
    except TypeError as error:
        raise InputError(f"the task cannot be called as task({', '.join(['rng', *plain])}): {error}") from None
    return plain


def _bar(progress: bool | str | None, total: int, waiting: int) -> Any:
    from tqdm import tqdm

    shown = waiting > 0 and (is_watched() if progress is None else bool(progress))
    title = progress if isinstance(progress, str) else None
    pace = 0.1 if is_watched() else 60  # a log file gets a line a minute
    return tqdm(
        desc=title, total=total, initial=total - waiting, unit=" replicates", disable=not shown, mininterval=pace
    )


def _completed(
    replicates: Sequence[Replicate], workers: int | None, executor: Executor | None
) -> Generator[tuple[Replicate, Outcome], None, None]:
    from tmbpy.simulation.workers import LocalWorkers  # slow to import

    futures: dict[Future[Outcome], Replicate] = {}
    with nullcontext(executor) if executor else LocalWorkers(workers) as pool:
        try:
            for replicate in replicates:
                futures[pool.submit(replicate)] = replicate
            for future in as_completed(futures):
                yield futures[future], _outcome(future)
        finally:
            for future in futures:
                future.cancel()


def _outcome(future: Future[Outcome]) -> Outcome:
    try:
        return future.result()
    except (BrokenExecutor, CancelledError) as error:
        raise TmbpyError(f"the executor stopped before the study had finished: {error!r}") from error
    except Exception as error:
        return Outcome.of_failure(error)


def _table(grid: list[dict[str, Any]], replicates: int, outcomes: Mapping[tuple[str, int], Outcome]) -> pd.DataFrame:
    rows = []
    for setting, number in itertools.product(grid, range(replicates)):
        outcome = outcomes[setting_key(setting), number]
        rows += [{**setting, "replicate": number, **row, "error": outcome.error} for row in json.loads(outcome.rows)]
    table = pd.DataFrame(rows)
    return table[[*table.columns.drop("error"), "error"]]
