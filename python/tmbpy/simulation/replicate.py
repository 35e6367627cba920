"""One replicate of one setting: its seed, and what a worker does with it."""

import hashlib
import json
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from tmbpy.errors import InputError

Task: TypeAlias = Callable[..., Any]
RESERVED = ("replicate", "error")


class Outcome(NamedTuple):
    """The rows travel as JSON, so that a result is the same whether it is fresh or comes from the store."""

    rows: str = "[{}]"
    error: str | None = None

    @classmethod
    def of_failure(cls, error: BaseException) -> "Outcome":
        return cls(error="".join(traceback.format_exception_only(error)).strip())


@dataclass(frozen=True)
class Replicate:
    task: Task
    setting: Mapping[str, Any]
    number: int
    seed: int

    @property
    def key(self) -> tuple[str, int]:
        return setting_key(self.setting), self.number

    def __call__(self) -> Outcome:
        # By the setting's values and not its place, so that a grid can be reordered or extended.
        stream = int.from_bytes(hashlib.sha256(self.key[0].encode()).digest()[:16])
        rng = np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(stream, self.number)))
        try:
            return Outcome(json.dumps(self._rows(self.task(rng, **self.setting)), default=_plain))
        except (Exception, SystemExit) as error:
            return Outcome.of_failure(error)

    def _rows(self, result: Any) -> list[dict[str, Any]]:
        if isinstance(result, pd.DataFrame):
            has_labels = not pd.api.types.is_integer_dtype(result.index) or result.index.name is not None
            result = (result.reset_index() if has_labels else result).to_dict("records")
        rows = [result] if isinstance(result, Mapping) or not np.iterable(result) else list(result)
        if not rows or not all(isinstance(row, Mapping) for row in rows):
            raise InputError(f"a task must return a dict, some dicts or a data frame, but returned {result!r:.60}")
        for row in rows:
            for name in row:
                if name in RESERVED or (name in self.setting and row[name] != self.setting[name]):
                    raise InputError(f"the task returned a column {name!r}, which the study has already; rename it")
        return [dict(row) for row in rows]


def setting_key(setting: Mapping[str, Any]) -> str:
    """The same for 2 and 2.0, and for any order of the names."""
    whole = {name: int(value) for name, value in setting.items() if isinstance(value, float) and value.is_integer()}
    return json.dumps({**setting, **whole}, sort_keys=True)


def _plain(value: Any) -> Any:
    if value is pd.NA:
        return None
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise InputError(f"a task's results must be numbers, text or arrays, but one is a {type(value).__name__}")
