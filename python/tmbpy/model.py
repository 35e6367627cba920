"""A compiled template."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from tmbpy import _core, resources
from tmbpy.compiler.build import build
from tmbpy.compiler.lines import locate
from tmbpy.errors import InputError, TemplateError, TmbpyError, TooLargeError, suggestion


@dataclass(frozen=True)
class Model:
    """A template as it was when it was compiled. Later edits to the file need another `compile`."""

    source: Path
    library: _core.Library = field(repr=False)


ModelLike: TypeAlias = Model | str | os.PathLike[str]

_sources: dict[str, Path] = {}  # by library


def compile(template: ModelLike) -> Model:
    """Compiles a template, given by its path or the name of a bundled model, or takes it from the cache."""
    if isinstance(template, Model):
        return template
    source = _find_source(template)
    library = str(build(source))
    _sources[library] = source
    return Model(source, _core.Library(library))


def _find_source(template: str | os.PathLike[str]) -> Path:
    if not isinstance(template, str | os.PathLike):
        raise TypeError(f"a model is a Model, a path or the name of a bundled model, not a {type(template).__name__}")
    if os.path.isfile(path := os.path.expanduser(template)):  # noqa: PTH111, PTH113 (Path raises on a long name)
        return Path(path).resolve()
    bundled = {file.stem: file for file in resources.MODELS.glob("*.cpp")}
    if path in bundled:
        return bundled[path]
    raise FileNotFoundError(f"{path[:200]!r} is neither a file nor a bundled model{suggestion(path, sorted(bundled))}")


def _exception(failure: _core.Failure) -> TmbpyError:
    message = failure.message.decode(errors="replace")
    if failure.kind == _core.FailureKind.input:
        return InputError(message + (suggestion(failure.missing, failure.given) if failure.missing else ""))
    source = _sources.get(failure.library)
    kind = TooLargeError if failure.kind == _core.FailureKind.too_large else TemplateError
    return kind(locate(message, source, failure.library, failure.frames) if source else message)


_core.set_exception_factory(_exception)
