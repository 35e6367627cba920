"""The user's arguments, converted and copied, so that later changes to their arrays have no effect."""

import os
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeAlias

import numpy as np

from tmbpy.arrays import Array, named_array, named_values
from tmbpy.data_files import read_data
from tmbpy.errors import InputError
from tmbpy.model import Model, ModelLike, compile
from tmbpy.values import Value, as_numbers, to_value, with_r_missing

Named: TypeAlias = Mapping[str, Any]
Bounds: TypeAlias = Mapping[str, tuple[Any, Any]]


@dataclass(frozen=True)
class Inputs:
    model: Model
    data: dict[str, Value]
    parameters: dict[str, Array] = field(default_factory=dict)
    random: frozenset[str] | None = None
    map: dict[str, Array] = field(default_factory=dict)
    bounds: dict[str, tuple[Array, Array]] = field(default_factory=dict)
    normalize: str | None = None

    @classmethod
    def of(cls, model: ModelLike, data: Any) -> Self:
        entries = read_data(data) if isinstance(data, str | os.PathLike) else named_values("data", data)
        return cls(compile(model), {name: to_value(value) for name, value in entries.items()})

    def with_data(self, data: Any) -> Self:
        """With these entries in place of those of the same names."""
        return replace(self, data=self.data | self.of(self.model, data).data)

    def as_parameters(self, names: Set[str]) -> Self:
        """With these arrays moved from the data to the parameters, where the template's data macros find them too."""
        data = {name: value for name, value in self.data.items() if name not in names}
        return replace(
            self,
            data=data,
            parameters=self.parameters
            | {name: with_r_missing(np.asarray(as_numbers(self.data[name]))) for name in names},
        )

    def normalized(self, flag: str | None) -> Self:
        return self if flag is None else replace(self.with_data({flag: 1}), normalize=flag)

    def updated(
        self,
        parameters: Named | None = None,
        random: Iterable[str] | None = None,
        map: Named | None = None,
        bounds: Bounds | None = None,
    ) -> Self:
        codes = {name: _convert_map(name, value) for name, value in named_values("map", map).items()}
        pairs = {name: _convert_bounds(name, pair) for name, pair in named_values("bounds", bounds).items()}
        return replace(
            self,
            parameters=self.parameters | convert_all("parameters", parameters),
            random=self.random if random is None else frozenset(name_list(random)),
            map=self.map | codes,
            bounds=self.bounds | pairs,
        )


def name_list(names: Iterable[str]) -> list[str]:
    """A lone name is not taken for a list of letters."""
    return [names] if isinstance(names, str) else [str(name) for name in names]


def convert_all(argument: str, values: Named | None) -> dict[str, Array]:
    return {
        name: named_array(f"{argument}[{name!r}]", value).copy()
        for name, value in named_values(argument, values).items()
    }


def _convert_map(name: str, value: Any) -> Array:
    codes = named_array(f"map[{name!r}]", value)
    if np.asarray(value).dtype == bool:
        raise InputError(f"map[{name!r}] needs integer codes, not True and False; a code of -1 fixes an element")
    return np.where(np.isnan(codes), -1, codes)  # TMB fixes an element with NA


def _convert_bounds(name: str, pair: Any) -> tuple[Array, Array]:
    label = f"bounds[{name!r}]"
    try:
        lower, upper = pair
    except (TypeError, ValueError):
        raise InputError(f"{label} must be a pair (lower, upper), but is {pair!r}") from None
    if isinstance(pair, list) and isinstance(lower, tuple) and isinstance(upper, tuple):  # as SciPy takes bounds
        raise InputError(f"{label} looks like a pair for each element; give (all the lower ends, all the upper ends)")

    def side(value: Any, open_end: float) -> Array:
        return named_array(label, np.where(np.equal(value, None), open_end, value))  # type: ignore[call-overload]

    return side(lower, -np.inf), side(upper, np.inf)
