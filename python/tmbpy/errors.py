"""The exceptions and warnings that tmbpy raises."""

import difflib
import math
import numbers
from collections.abc import Iterable


class TmbpyError(Exception):
    """The base of tmbpy's own exceptions."""


class CompileError(TmbpyError):
    """A template does not compile. `output` has all that the compiler printed."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output


class InputError(TmbpyError, ValueError):
    """The data, the parameters or another argument does not suit the template."""


class TemplateError(TmbpyError, RuntimeError):
    """A template failed while it ran, for instance on an index that is out of range."""


class TooLargeError(TmbpyError, MemoryError):
    """A model is past one of the engine's limits."""


class StartError(TmbpyError, RuntimeError):
    """The objective is not finite at the start values, so there is nowhere to begin."""


class LoadError(TmbpyError, ValueError):
    """Saved work is damaged, is not tmbpy's, or does not suit this release."""


class NotCompiledError(TmbpyError, AttributeError):
    """An attribute of a loaded fit needs the template, which reading an attribute never compiles."""


class ConvergenceWarning(UserWarning):
    """A result should not be trusted as it stands."""


class TemplateWarning(UserWarning):
    """A template called Rf_warning."""


class LaplaceWarning(ConvergenceWarning):
    """The optimum is found, but it is that of a poor approximation to the likelihood."""


def whole_number(argument: str, value: object, least: int, most: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        span = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
        raise InputError(f"{argument} must be a whole number {span}, but is {value!r}")
    return int(value)


def nearest(name: str, candidates: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The candidate that `name` is most likely a misspelling of."""
    by_folded = {candidate.casefold().strip(): candidate for candidate in candidates}
    matches = difflib.get_close_matches(name.casefold().strip(), by_folded, n=1, cutoff=cutoff)
    return by_folded[matches[0]] if matches else None


def suggestion(name: str, candidates: Iterable[str]) -> str:
    """The end of a message about a name that was not found."""
    candidates = list(candidates)
    if match := nearest(name, candidates):
        return f"; did you mean {match!r}?"
    verb = "is only" if len(candidates) == 1 else "are"
    return f"; there {verb} {listed(map(repr, candidates), 12)}" if candidates else ""


def listed(names: Iterable[str], most: int = 5) -> str:
    """Names for a sentence: "a, b and c", or "a, b and 7 more"."""
    names = list(names)
    if len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
