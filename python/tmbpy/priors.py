"""Priors for `sample(priors=...)`. Each applies to every free element of its parameter.

`on` names the function of the parameter that the distribution is for, and tmbpy adds the Jacobian:

    priors={"log_sigma": HalfCauchy(10, on="exp")}             # sigma is half-Cauchy
    priors={"log_sigma": InverseGamma(1, 1, on="exp_square")}  # sigma^2 is inverse gamma
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import special

from tmbpy._core import Formula
from tmbpy.errors import InputError, suggestion
from tmbpy.tracing import trace

__all__ = [
    "Beta",
    "Exponential",
    "Gamma",
    "HalfCauchy",
    "HalfStudentT",
    "InverseGamma",
    "LogNormal",
    "Normal",
    "Prior",
    "StudentT",
    "TruncatedNormal",
    "Uniform",
]


class _Scale(NamedTuple):
    forward: Callable[[Any], Any]
    log_slope: Callable[[Any], Any]
    inverse: Callable[[Any], Any]
    image: tuple[float, float]


def _exponential_scale(power: float) -> _Scale:
    return _Scale(
        lambda x: np.exp(power * x),
        lambda x: math.log(abs(power)) + power * x,
        lambda y: np.log(y) / power,
        (0, np.inf),
    )


def _log_logistic_slope(x: Any) -> Any:
    return -x - 2 * np.log1p(np.exp(-x))


_SCALES = {
    "identity": _Scale(lambda x: x, lambda x: 0, lambda y: y, (-np.inf, np.inf)),
    "exp": _exponential_scale(1),
    "exp_square": _exponential_scale(2),
    "exp_inverse_square": _exponential_scale(-2),
    "square": _Scale(lambda x: x * x, lambda x: np.log(2 * x), np.sqrt, (0, np.inf)),
    "tanh": _Scale(np.tanh, lambda x: math.log(4) + _log_logistic_slope(2 * x), np.arctanh, (-1, 1)),
    "invlogit": _Scale(lambda x: 1 / (1 + np.exp(-x)), _log_logistic_slope, special.logit, (0, 1)),
}


@dataclass(frozen=True)
class Prior(ABC):
    """A distribution for `on`(parameter). Outside its support the parameter is bounded."""

    on: str = field(default="identity", kw_only=True)
    _positive: ClassVar[tuple[str, ...]] = ("sd", "sdlog", "scale", "shape", "rate", "df", "a", "b")

    def __post_init__(self) -> None:
        kind = type(self).__name__
        if self.on not in _SCALES:
            raise InputError(f"{kind} knows no scale on={self.on!r}{suggestion(str(self.on), _SCALES)}")
        for name in (entry.name for entry in fields(self) if entry.name != "on"):
            value, is_limit = getattr(self, name), name in ("lower", "upper")
            if not isinstance(value, Real) or not (is_limit or math.isfinite(value)):
                raise InputError(f"{kind}'s {name} must be one finite number, but is {value!r}")
            if name in self._positive and value <= 0:
                raise InputError(f"{kind}'s {name} must be positive, but is {value}")
        low, high = self.parameter_support()
        if not low < high:
            raise InputError(f"{self} allows no value of its parameter")

    def log_density(self, parameter: Any) -> Any:
        """The log density of the parameter itself, within its support: with the Jacobian of `on`."""
        scale = _SCALES[self.on]
        return self._log_density(scale.forward(parameter)) + scale.log_slope(parameter)

    def parameter_support(self) -> tuple[float, float]:
        if not self._support()[0] < self._support()[1]:
            return math.nan, math.nan
        scale = _SCALES[self.on]
        with np.errstate(divide="ignore"):
            ends = scale.inverse(np.clip(np.array(self._support(), float), *scale.image))
        return float(ends.min()), float(ends.max())

    def formula(self) -> Formula:
        return trace(self.log_density)

    def _support(self) -> tuple[float, float]:
        return -math.inf, math.inf

    @abstractmethod
    def _log_density(self, x: Any) -> Any: ...


class _OnPositives(Prior):
    def _support(self) -> tuple[float, float]:
        return 0, math.inf


def _normal(x: Any, mean: float, sd: float) -> Any:
    z = (x - mean) / sd
    return -0.5 * z * z - math.log(sd * math.sqrt(2 * math.pi))


def _student_t(x: Any, df: float, scale: float) -> Any:
    z = x / scale
    return -(df + 1) / 2 * np.log1p(z * z / df) - (special.betaln(df / 2, 0.5) + math.log(scale * math.sqrt(df)))


def _gamma(x: Any, log_x: Any, shape: float, rate: float) -> Any:
    return (shape - 1) * log_x - rate * x + (shape * math.log(rate) - math.lgamma(shape))


@dataclass(frozen=True)
class Normal(Prior):
    mean: float
    sd: float

    def _log_density(self, x: Any) -> Any:
        return _normal(x, self.mean, self.sd)


@dataclass(frozen=True)
class TruncatedNormal(Prior):
    mean: float
    sd: float
    lower: float = -math.inf
    upper: float = math.inf

    def _support(self) -> tuple[float, float]:
        return self.lower, self.upper

    def _log_density(self, x: Any) -> Any:
        from scipy.stats import truncnorm  # slow to import

        # The normalising constant, from SciPy's density at the mode.
        mode = min(max(self.mean, self.lower), self.upper)
        limits = (np.array(self._support()) - self.mean) / self.sd
        constant = truncnorm.logpdf(mode, limits[0], limits[1], self.mean, self.sd) - _normal(mode, self.mean, self.sd)
        return _normal(x, self.mean, self.sd) + constant


@dataclass(frozen=True)
class LogNormal(_OnPositives):
    meanlog: float
    sdlog: float

    def _log_density(self, x: Any) -> Any:
        return _normal(np.log(x), self.meanlog, self.sdlog) - np.log(x)


@dataclass(frozen=True)
class StudentT(Prior):
    df: float
    location: float = 0
    scale: float = 1

    def _log_density(self, x: Any) -> Any:
        return _student_t(x - self.location, self.df, self.scale)


@dataclass(frozen=True)
class HalfStudentT(_OnPositives):
    df: float
    scale: float

    def _log_density(self, x: Any) -> Any:
        return _student_t(x, self.df, self.scale) + math.log(2)


@dataclass(frozen=True)
class HalfCauchy(_OnPositives):
    scale: float

    def _log_density(self, x: Any) -> Any:
        return _student_t(x, 1, self.scale) + math.log(2)


@dataclass(frozen=True)
class Gamma(_OnPositives):
    shape: float
    rate: float

    def _log_density(self, x: Any) -> Any:
        return _gamma(x, np.log(x), self.shape, self.rate)


@dataclass(frozen=True)
class InverseGamma(_OnPositives):
    shape: float
    scale: float

    def _log_density(self, x: Any) -> Any:
        return _gamma(1 / x, -np.log(x), self.shape, self.scale) - 2 * np.log(x)


@dataclass(frozen=True)
class Exponential(_OnPositives):
    rate: float

    def _log_density(self, x: Any) -> Any:
        return math.log(self.rate) - self.rate * x


@dataclass(frozen=True)
class Beta(Prior):
    a: float
    b: float

    def _support(self) -> tuple[float, float]:
        return 0, 1

    def _log_density(self, x: Any) -> Any:
        return (self.a - 1) * np.log(x) + (self.b - 1) * np.log1p(-x) - special.betaln(self.a, self.b)


@dataclass(frozen=True)
class Uniform(Prior):
    """With an infinite end it is flat and improper."""

    lower: float
    upper: float

    def _support(self) -> tuple[float, float]:
        return self.lower, self.upper

    def _log_density(self, x: Any) -> Any:
        width = self.upper - self.lower
        return -math.log(width) if math.isfinite(width) else 0.0


BY_NAME: dict[str, type[Prior]] = {name: globals()[name] for name in __all__ if name != "Prior"}
