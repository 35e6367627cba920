"""The sampler's settings, checked once."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from tmbpy import _core
from tmbpy.errors import InputError, whole_number
from tmbpy.progress import is_watched

Engine: TypeAlias = Literal["native", "stan"]
Metric: TypeAlias = Literal["auto", "diag"]

STAN_WARMUP = 1000
_MOST_ITERATIONS = 10**9


@dataclass(frozen=True)
class Settings:
    laplace: bool
    chains: int
    draws: int
    warmup: int | None
    thin: int
    target_accept: float
    max_depth: int
    metric: Metric
    engine: Engine
    cores: int | None
    progress: bool | None

    def __post_init__(self) -> None:
        for name, least in {"chains": 1, "draws": 1, "thin": 1, "warmup": 0, "max_depth": 1, "cores": 1}.items():
            if getattr(self, name) is not None or name not in ("warmup", "cores"):
                whole_number(name, getattr(self, name), least)
        if (self.warmup or 0) + self.draws * self.thin > _MOST_ITERATIONS or self.max_depth > 30:
            raise InputError(f"a chain can have at most {_MOST_ITERATIONS} iterations, and a max_depth of 30")
        if not 0 < self.target_accept < 1:
            raise InputError(f"target_accept must lie between 0 and 1, but is {self.target_accept!r}")
        for name, choices in {"metric": get_args(Metric), "engine": get_args(Engine)}.items():
            if getattr(self, name) not in choices:
                raise InputError(f"{name} must be {' or '.join(map(repr, choices))}, but is {getattr(self, name)!r}")

    @property
    def workers(self) -> int:
        return min(self.chains, self.cores or _core.usable_cores() or 1)

    @property
    def shows_progress(self) -> bool:
        """By default, only where a person is watching."""
        return is_watched() if self.progress is None else self.progress
