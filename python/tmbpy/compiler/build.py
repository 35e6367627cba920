"""Compiles a template, unless the cache has a library for its content and that of the files it includes."""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tmbpy.compiler import cache, toolchain
from tmbpy.compiler.messages import compile_error
from tmbpy.compiler.template import Template
from tmbpy.errors import CompileError

# The compiler sees a copy under this name, so a library serves the same text wherever it is saved.
SNAPSHOT = "tmbpy-template.cpp"
_LIBRARY = "library.so"


def read(source: Path) -> Template:
    """The template as it is now. Only compiling it tells what it includes, so the cache keeps lists of that."""
    tools, text = toolchain.find(), source.read_bytes()
    lists = cache.entry("includes", tools.folder.name, text, os.fsencode(os.environ.get("CPATH", "")))
    with ExitStack() as stack:
        stack.enter_context(cache.using(lists))
        if template := _known(tools, lists, source, text):
            return template
        with cache.building(lists) as scratch:
            if template := _known(tools, lists, source, text):
                return template
            started = time.time_ns()
            includes = _compile(tools, source, text, scratch)
            template = _with_headers(source, text, includes)
            if any(started < (source.parent / name).stat().st_mtime_ns <= time.time_ns() for name in includes):
                raise CompileError(f"a file that {source} includes was changed while it compiled; compile it again")
            library = _library(tools, template)
            stack.enter_context(cache.using(library.parent))
            cache.publish(scratch / _LIBRARY, library)
            (scratch / "includes").write_text(json.dumps(includes))
            cache.publish(scratch / "includes", lists / f"{cache.digest(*includes)}.json")
    return template


@contextmanager
def built(template: Template) -> Iterator[Path]:
    """The path of the template's library, which stays in the cache meanwhile. No file of the user's is needed."""
    tools = toolchain.find()
    library = _library(tools, template)
    with cache.using(library.parent):
        if not cache.has(library):
            with cache.building(library.parent) as scratch:
                if not cache.has(library):
                    _compile_copy(tools, template, scratch)
                    cache.publish(scratch / _LIBRARY, library)
        yield library


def _known(tools: toolchain.Toolchain, lists: Path, source: Path, text: bytes) -> Template | None:
    """A list is the right one if there is a library for what its files hold now."""
    for listing in filter(cache.has, lists.glob("*.json")):
        with suppress(OSError):
            template = _with_headers(source, text, json.loads(listing.read_text()))
            if _library(tools, template).exists():
                return template
    return None


def _with_headers(source: Path, text: bytes, includes: list[str]) -> Template:
    return Template(source, text, {name: (source.parent / name).read_bytes() for name in includes})


def _library(tools: toolchain.Toolchain, template: Template) -> Path:
    return cache.entry("library", tools.folder.name, template.digest) / _LIBRARY


def _compile_copy(tools: toolchain.Toolchain, template: Template, scratch: Path) -> None:
    source, text = template.unpack(scratch / "copy")
    source.write_bytes(text)  # for a compiler's message to quote
    for name in _compile(tools, source, text, scratch):
        if Path(name).is_absolute() and Path(name).read_bytes() not in template.headers.values():
            raise CompileError(f"{template.source} cannot be compiled as it was, since {name} has changed")


def _compile(tools: toolchain.Toolchain, source: Path, text: bytes, scratch: Path) -> list[str]:
    """Writes the library. Returns the user's own includes, relative to the template where they are written so."""
    snapshot, rule, compiled = scratch / SNAPSHOT, scratch / "rule", scratch / "template.o"
    snapshot.write_bytes(text)
    with cache.using(tools.folder):
        tools.prepare()
        done = tools.run(
            *(*toolchain.TEMPLATE_FLAGS, "-Werror=return-type", f"-fdebug-prefix-map={source.parent}=."),
            *("-include", tools.prelude, "-I", source.parent, "-MMD", "-MT", "all", "-MF", rule),
            *("-c", snapshot, "-o", compiled),
        )
        if not done.returncode:
            done = tools.run(compiled, tools.runtime, *tools.link_flags, "-o", scratch / _LIBRARY)
    if done.returncode:
        raise compile_error(source, done.stdout.replace(str(snapshot), str(source)), done.returncode)
    words = re.findall(r"(?:\\[ #]|[^ \t\r\n])+", os.fsdecode(rule.read_bytes()).replace("\\\n", " "))[1:]
    files = [Path(re.sub(r"\\([ #])", r"\1", word).replace("$$", "$")).absolute() for word in words]
    return [
        str(file.relative_to(source.parent) if file.is_relative_to(source.parent) else file)
        for file in files
        if file != snapshot and not file.is_relative_to(tools.folder)
    ]
