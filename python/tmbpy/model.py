"""A compiled template."""

import os
from pathlib import Path
from typing import Any, TypeAlias

from tmbpy import _core, resources
from tmbpy.compiler import build
from tmbpy.compiler.lines import locate
from tmbpy.compiler.template import Template
from tmbpy.errors import InputError, LoadError, NotCompiledError, TemplateError, TmbpyError, TooLargeError, suggestion
from tmbpy.resources import FilePath


class Model:
    """A template as it was when it was compiled. Later edits to the file need another `compile`."""

    def __init__(self, template: Template, trusted: bool = True) -> None:
        self.template = template
        #: False for a template from a saved file, until a call has compiled it.
        self.trusted = trusted
        self._library: _core.Library | None = None

    @property
    def source(self) -> Path:
        return self.template.source

    def library(self) -> _core.Library:
        """Compiles the template if the cache does not have it, and loads it."""
        if self._library is None:
            with build.built(self.template) as path:
                _templates[str(path)] = self.template
                self._library, self.trusted = _core.Library(str(path)), True
        return self._library

    def require_trust(self, attribute: str) -> None:
        if not self.trusted:
            raise NotCompiledError(
                f"{attribute} was not saved, and computing it runs the template in the file; "
                "if you trust that, call tmbpy.compile(fit.model) first"
            )

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (resources.VERSION, self.template, self.trusted)

    def __repr__(self) -> str:
        return f"Model({str(self.source)!r})"


def _unpickle(version: str, template: Template, trusted: bool) -> Model:
    """Every result that depends on tmbpy's inner layout holds a model, so this one check serves them all."""
    if version != resources.VERSION:
        raise LoadError(
            f"this was pickled by tmbpy {version}, and cannot be opened by {resources.VERSION}; "
            "`save` writes files that later releases open"
        )
    return Model(template, trusted)


ModelLike: TypeAlias = Model | FilePath

_templates: dict[str, Template] = {}  # by library


def compile(template: ModelLike) -> Model:
    """Compiles a template, given by its path or the name of a bundled model, or takes it from the cache."""
    model = template if isinstance(template, Model) else Model(build.read(_find_source(template)))
    model.library()
    return model


def _find_source(template: FilePath) -> Path:
    if not isinstance(template, str | os.PathLike):
        raise TypeError(f"a model is a Model, a path or the name of a bundled model, not a {type(template).__name__}")
    if os.path.isfile(path := os.path.expanduser(template)):  # noqa: PTH111, PTH113 (Path raises on a long name)
        return Path(path).resolve()
    bundled = {file.stem: file for file in resources.MODELS.glob("*.cpp")}
    if path in bundled:
        return bundled[path]
    near = [f"{path}.cpp"] if os.path.isfile(f"{path}.cpp") else sorted(bundled)  # noqa: PTH113 (as R's dynlib names it)
    raise FileNotFoundError(f"{path[:200]!r} is neither a file nor a bundled model{suggestion(path, near)}")


def _exception(failure: _core.Failure) -> TmbpyError:
    message = failure.message.decode(errors="replace")
    if failure.kind == _core.FailureKind.input:
        return InputError(message + (suggestion(failure.missing, failure.given) if failure.missing else ""))
    template = _templates.get(failure.library)
    kind = TooLargeError if failure.kind == _core.FailureKind.too_large else TemplateError
    return kind(locate(message, template, failure.library, failure.frames) if template else message)


_core.set_exception_factory(_exception)
