"""Compiles a template, unless the cache has a library for its content and that of the files it includes."""

import json
import os
import re
import time
from pathlib import Path

from tmbpy.compiler import cache, toolchain
from tmbpy.compiler.messages import compile_error
from tmbpy.errors import CompileError

# The compiler sees a copy under this name, so a library serves the same text wherever it is saved.
SNAPSHOT = "tmbpy-template.cpp"


def build(source: Path) -> Path:
    """The path of the template's library."""
    tools = toolchain.find()
    text = source.read_bytes()
    folder = tools.folder / cache.digest(text)
    if library := _cached(folder, source):
        return library
    tools.prepare()
    with cache.building(folder) as scratch:
        if library := _cached(folder, source):
            return library
        started = time.time_ns()
        includes = _compile(tools, source, text, scratch)
        library = _library(folder, source, includes)
        if any(started < (source.parent / name).stat().st_mtime_ns <= time.time_ns() for name in includes):
            raise CompileError(f"a file that {source} includes was changed while it compiled; compile it again")
        (scratch / "includes.json").write_text(json.dumps(includes))
        (scratch / "library.so").replace(library)
        (scratch / "includes.json").replace(library.with_suffix(".json"))
    return library


def _cached(folder: Path, source: Path) -> Path | None:
    """Each earlier build of this text lists what it included, and is named for what those files held."""
    for includes in {listing.read_text() for listing in folder.glob("*.json")}:
        try:
            library = _library(folder, source, json.loads(includes))
        except OSError:
            continue
        if library.exists():
            return library
    return None


def _library(folder: Path, source: Path, includes: list[str]) -> Path:
    return folder / f"{cache.digest(*includes, *((source.parent / name).read_bytes() for name in includes))}.so"


def _compile(tools: toolchain.Toolchain, source: Path, text: bytes, scratch: Path) -> list[str]:
    """Writes library.so. Returns the user's own includes, relative to the template where they are written so."""
    snapshot, rule, compiled = scratch / SNAPSHOT, scratch / "rule", scratch / "template.o"
    snapshot.write_bytes(text)
    done = tools.run(
        *(*toolchain.TEMPLATE_FLAGS, "-Werror=return-type", f"-fdebug-prefix-map={source.parent}=."),
        *("-include", tools.prelude, "-I", source.parent, "-MMD", "-MT", "all", "-MF", rule),
        *("-c", snapshot, "-o", compiled),
    )
    if not done.returncode:
        done = tools.run(compiled, tools.runtime, *tools.link_flags, "-o", scratch / "library.so")
    if done.returncode:
        raise compile_error(source, done.stdout.replace(str(snapshot), str(source)), done.returncode)
    words = re.findall(r"(?:\\[ #]|\S)+", os.fsdecode(rule.read_bytes()).replace("\\\n", " "))[1:]
    files = [Path(re.sub(r"\\([ #])", r"\1", word).replace("$$", "$")) for word in words]
    return [
        str(file.relative_to(source.parent) if file.is_relative_to(source.parent) else file)
        for file in files
        if not file.is_relative_to(tools.folder)
    ]
