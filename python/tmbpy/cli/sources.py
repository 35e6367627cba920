"""A model's arguments, from files and from NAME=VALUE on the command line."""

import argparse
import json
import os
import re
import sys
from collections.abc import Iterable, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tmbpy.arrays import named_array, named_values, to_categorical, to_labels
from tmbpy.data_files import EXTENSIONS, entries_of, has_names, read_file
from tmbpy.errors import InputError, listed, suggestion
from tmbpy.inputs import Inputs, name_list
from tmbpy.model import Model
from tmbpy.priors import BY_NAME as PRIORS
from tmbpy.priors import Prior
from tmbpy.problem import Problem

_BY_NAME = ("parameters", "map", "bounds")
_MOST_NOTED = 7
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)


@dataclass
class Given:
    table_options: dict[str, Any]
    #: For `fit`, `sample` or `compare`.
    arguments: dict[str, Any] = field(default_factory=lambda: {name: {} for name in ("data", *_BY_NAME)})
    #: The argument and the name of each NAME=VALUE.
    typed: list[tuple[str, str]] = field(default_factory=list)

    def add(self, argument: str, sources: Iterable[str]) -> None:
        """NAME=VALUE overrides a file, while two files must not both have a name."""
        assigned, origins = {}, dict[str, str]()
        for source in sources:
            if (match := _ASSIGNMENT.fullmatch(source)) and not os.path.exists(source):  # noqa: PTH110 (long names)
                assigned[match[1]] = self._value(match[2])
                continue
            for name, value in self._entries(argument, source).items():
                if origins.setdefault(name, source) != source:
                    raise InputError(f"both {origins[name]} and {source} have {argument}[{name!r}]")
                self.arguments[argument][name] = value
        self.arguments[argument] |= assigned
        self.typed += [(argument, name) for name in assigned]

    def check_names(self, model: Model, normalize: str | None) -> None:
        """A file may have more than the template reads, but a name that was typed is meant to count."""
        if not (typed := [(argument, name) for argument, name in self.typed if argument in ("data", "parameters")]):
            return
        problem = Problem(
            Inputs.of(model, self.arguments["data"]).updated(self.arguments["parameters"]).normalized(normalize)
        )
        for argument, name in typed:
            if name not in (known := problem.data_read if argument == "data" else problem.blocks):
                raise InputError(f"the template does not read {argument}[{name!r}]{suggestion(name, sorted(known))}")

    def note_codes(self, read: Set[str]) -> None:
        """A few labels, such as poor, fair and good, may have an order that their spelling does not give."""
        for name, column in self.arguments["data"].items():
            labels = to_labels(column) if name in read and to_categorical(column) is None else None
            if labels is not None and 1 < len(labels.categories) <= _MOST_NOTED:
                codes = listed((f"{label!r} is {code}" for code, label in enumerate(labels.categories)), _MOST_NOTED)
                print(f"tmbpy: in {name}, {codes}", file=sys.stderr)

    def _entries(self, argument: str, source: str) -> dict[str, Any]:
        entries = entries_of(source, self._content(source))
        if argument != "data":
            return named_values(argument, entries[argument]) if has_names(entries.get(argument)) else entries
        taken = [name for name in _BY_NAME if isinstance(entries.get(name), dict)]
        for name in taken:
            self.arguments[name] |= entries[name]
        if _is_names(entries.get("random")):
            self.arguments["random"] = name_list(entries["random"])
            taken.append("random")
        unused = []
        if has_names(entries.get("data")):
            taken.insert(0, "data")
            unused = [name for name, value in entries.items() if name not in taken and value is not None]
            entries = named_values("data", entries["data"])
        if taken:
            but = f", but not {listed(unused, 8)}" * bool(unused)
            print(f"tmbpy: using {listed(taken)} from {source}{but}", file=sys.stderr)
        return entries

    def _content(self, source: str) -> Any:
        file, entry = _split(source)
        content = read_file(file, **self.table_options)
        if entry is None:
            return content
        entries = entries_of(file, content)
        if entry not in entries:
            raise InputError(f"{file} has no entry {entry!r}{suggestion(entry, entries)}")
        return entries[entry]

    def _value(self, text: str) -> Any:
        if _is_data_file(_split(text)[0]):
            return self._content(text)
        try:
            if text.startswith("["):
                return json.loads(text)
            numbers = [_number(part.strip()) for part in text.split(",")]
        except ValueError:
            return text
        return numbers if len(numbers) > 1 else numbers[0]


def read(options: argparse.Namespace) -> Given:
    if not options.data:
        _refuse_swallowed_data(options)
    given = Given({"decimal": options.decimal, "skip_empty_rows": options.skip_empty_rows})
    for argument in ("data", *_BY_NAME):
        given.add(argument, getattr(options, argument))
    if options.random is not None:
        given.arguments["random"] = options.random
    for name in options.factor or ():
        _make_factor(given.arguments["data"], name)
    for name in dict.fromkeys(options.from_one or ()):
        _count_from_zero(given.arguments["data"], name)
    for text in options.size:
        given.typed.append(("parameters", _resize(given.arguments["parameters"], text)))
    for name, pair in given.arguments["bounds"].items():
        if isinstance(pair, list | np.ndarray) and len(pair) == 2:  # R has no None
            given.arguments["bounds"][name] = [None if np.ndim(end) == 0 and pd.isna(end) else end for end in pair]
    return given


def priors(texts: Iterable[str]) -> dict[str, Prior]:
    found = {}
    for text in texts:
        if not (match := re.fullmatch(r"(\w+)=(\w+)\((.*)\)", "".join(text.split()))):
            raise InputError(f"--prior takes such as 'log_sd=HalfCauchy(10, on=exp)', but has {text!r}")
        name, kind, inside = match.groups()
        if kind not in PRIORS:
            raise InputError(f"--prior knows no distribution {kind!r}{suggestion(kind, PRIORS)}")
        parts = [part.rpartition("=") for part in inside.split(",") if part]
        try:
            found[name] = PRIORS[kind](
                *(float(value) for key, _, value in parts if not key),
                **{key: value.strip("'\"") if key == "on" else float(value) for key, _, value in parts if key},  # type: ignore[arg-type]
            )
        except (TypeError, ValueError) as error:
            raise InputError(f"in --prior {text!r}: {str(error).replace('.__init__', '')}") from None
    return found


def _refuse_swallowed_data(options: argparse.Namespace) -> None:
    """An option takes every word that follows it, and data that end up among the parameters would be estimated."""
    for option, words in vars(options).items():
        last = words[-1] if isinstance(words, list) and len(words) > 1 else ""
        if _is_data_file(_split(last)[0]) and not _ASSIGNMENT.fullmatch(last):
            raise InputError(
                f"no data are given, since {last} counts as a part of --{option.replace('_', '-')}; "
                "put the data before the options"
            )


def _is_data_file(text: str) -> bool:
    return Path(text).suffix.lower() in EXTENSIONS


def _split(source: str) -> tuple[str, str | None]:
    file, _, entry = source.rpartition(":")
    return (file, entry) if _is_data_file(file) and not _is_data_file(source) else (source, None)


def _number(text: str) -> float | None:
    words = {"": None, "na": None, "true": 1, "false": 0}
    return words[text.lower()] if text.lower() in words else float(text)


def _is_names(value: Any) -> bool:
    return isinstance(value, str) or (isinstance(value, list) and all(isinstance(item, str) for item in value))


def _named_entry(option: str, data: dict[str, Any], name: str) -> Any:
    if name not in data:
        raise InputError(f"{option} names {name!r}, which is not in the data{suggestion(name, data)}")
    return data[name]


def _count_from_zero(data: dict[str, Any], name: str) -> None:
    if to_categorical(entry := _named_entry("--from-one", data, name)) is not None:
        raise InputError(f"--from-one names the factor {name!r}, whose codes count from 0 already")
    indices = named_array(f"data[{name!r}]", entry)
    if (indices < 1).any():
        raise InputError(f"--from-one names {name!r}, whose least value is {np.nanmin(indices):g}")
    data[name] = indices - 1


def _make_factor(data: dict[str, Any], name: str) -> None:
    if np.ndim(_named_entry("--factor", data, name)) != 1:
        raise InputError(f"--factor needs a column, but data[{name!r}] is not one")
    if to_categorical(data[name]) is None:
        data[name] = pd.Categorical(data[name])


def _resize(parameters: dict[str, Any], text: str) -> str:
    """Fills the shape with the parameter's one start value, or with zeros. Returns its name."""
    if not (match := re.fullmatch(r"(\w+)=(\d{1,9}(?:,\d{1,9})*)", text)):
        raise InputError(f"--size takes such as u=30 or m=3,4, but has {text!r}")
    name = match[1]
    start = named_array(f"parameters[{name!r}]", parameters.get(name, 0))
    if start.size != 1:
        raise InputError(f"--size {text} needs one start value or none, but parameters[{name!r}] has {start.size}")
    parameters[name] = np.full([int(extent) for extent in match[2].split(",")], start.item())
    return name
