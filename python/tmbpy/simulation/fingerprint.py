"""What a task's results depend on, as far as that can be seen without running it."""

import dataclasses
import functools
import hashlib
import inspect
import os
from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from enum import Enum
from numbers import Number
from types import CodeType, FunctionType
from typing import Any, cast

import numpy as np
import pandas as pd
import scipy.sparse

from tmbpy.arrays import is_frame, named_values, to_categorical
from tmbpy.fitting.fit import Fit
from tmbpy.model import Model
from tmbpy.objective import Objective
from tmbpy.sampling.posterior import Posterior
from tmbpy.simulation.replicate import Task


def fingerprint(task: Task) -> dict[str, str]:
    """By the user's names: the task's code and arguments, and the values and same-module functions that it names."""
    parts: dict[str, str] = {}
    while isinstance(task, functools.partial):
        parts |= {f"argument {number + 1}": _describe(value) for number, value in enumerate(task.args)}
        parts |= {name: _describe(value) for name, value in task.keywords.items()}
        task = task.func
    if not isinstance(task, FunctionType):
        owner = getattr(task, "__self__", task)
        parts |= {name: _describe(value) for name, value in getattr(owner, "__dict__", {}).items()}
        task = getattr(task, "__func__", type(task).__call__)
    if isinstance(task, FunctionType):
        parts["the task"] = task.__qualname__
        _add_function(task, parts)
    return parts


def _add_function(function: FunctionType, parts: dict[str, str]) -> None:
    label = f"the code of {function.__qualname__}"
    if label in parts:
        return
    codes = list(_with_nested(function.__code__))
    constants = [[item for item in code.co_consts if not isinstance(item, CodeType)] for code in codes]
    steps = [(code.co_code, code.co_names) for code in codes]
    parts[label] = _digest(_describe([steps, constants, function.__defaults__, function.__kwdefaults__]).encode())
    scope = function.__globals__
    named = {name: scope[name] for code in codes for name in code.co_names if name in scope}
    for name, value in {**named, **inspect.getclosurevars(function).nonlocals}.items():
        if isinstance(value, FunctionType) and value.__module__ == function.__module__:
            _add_function(value, parts)
        elif not (inspect.ismodule(value) or callable(value) or name.startswith("__")):
            parts[f"{name} in {function.__qualname__}"] = _describe(value)


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


def _describe(value: Any) -> str:
    """Text that is the same in every process, and readable where the value is small."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if value is None or isinstance(value, Number | str | bytes | range | os.PathLike | Enum | date | timedelta):
        text = repr(value)
    elif isinstance(value, pd.DataFrame | pd.Series):
        text = _describe(list(value.items()))
    elif isinstance(value, type):  # which has its instances' attributes
        text = value.__qualname__
    elif is_frame(value):
        text = _describe(named_values("data", value))
    elif (factor := to_categorical(value)) is not None:
        text = _describe([list(factor.categories), factor.codes])
    elif len(getattr(value, "shape", ())) == 1 and not scipy.sparse.issparse(value):  # any other library's column
        text = _describe(list(value))
    elif isinstance(value, Mapping):
        text = ", ".join(sorted(f"{_describe(name)}: {_describe(item)}" for name, item in value.items())).join("{}")
    elif isinstance(value, set | frozenset):
        text = ", ".join(sorted(map(_describe, value))).join("{}")
    elif isinstance(value, list | tuple):
        text = ", ".join(map(_describe, value)).join("[]")
    elif scipy.sparse.issparse(value):
        matrix = scipy.sparse.coo_array(cast(Any, value))
        text = _describe([matrix.shape, matrix.row, matrix.col, matrix.data])
    elif isinstance(value, Model):
        text = f"#{value.template.digest}"
    elif isinstance(value, Fit):  # not by its estimates, whose last digits differ between processors
        text = _describe([value._problem.inputs, value._solution.method])
    elif isinstance(value, Objective):
        text = _describe([value._problem.inputs, value._recording.method, value.par])
    elif isinstance(value, Posterior):
        text = _describe([value._problem.inputs, value.sample_stats["lp"]])
    elif dataclasses.is_dataclass(value):
        text = type(value).__name__ + _describe({f.name: getattr(value, f.name) for f in dataclasses.fields(value)})
    else:
        text = getattr(value, "__qualname__", type(value).__qualname__)
    return text if len(text) <= 200 else _digest(text.encode())


def _digest(content: bytes) -> str:
    return f"#{hashlib.sha256(content).hexdigest()[:16]}"
