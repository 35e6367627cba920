"""Picks the user's own mistake out of a compiler's output."""

import re
from pathlib import Path

from tmbpy import resources
from tmbpy.errors import CompileError

_LOCATED = re.compile(r"^(?P<file>[^\s].*?):(?P<line>\d+):(?:\d+:)? +(?P<text>.*)$", re.MULTILINE)
_ERROR = re.compile(r"(?:fatal )?error: (.*)")
_MOST_ERRORS = 5


def compile_error(source: Path, output: str, status: int) -> CompileError:
    """An error that starts with the user's file, line and message."""
    errors = list(dict.fromkeys(_located_errors(output)))
    if errors:
        more = "\n(and more, which the exception's `output` has)" if len(errors) > _MOST_ERRORS else ""
        return CompileError("\n".join(errors[:_MOST_ERRORS]) + more, output)
    if "objective_function" in output and "undefined" in output.lower():
        return CompileError(
            f"{source}: error: the template does not define objective_function<Type>::operator()", output
        )
    return CompileError(f"{source}: the compiler failed with status {status}\n{output[:2000]}", output)


def quoted_line(file: Path, line: int) -> str:
    """The text of a line, indented on a line of its own, or nothing if it cannot be read."""
    try:
        return "\n    " + file.read_text("utf-8-sig", errors="replace").split("\n")[line - 1].strip()
    except (OSError, IndexError):
        return ""


def _located_errors(output: str) -> list[str]:
    """An error inside a library header is put at the line of the user's that led to it."""
    entries = list(_LOCATED.finditer(output))
    found = []
    for position, entry in enumerate(entries):
        if not (error := _ERROR.match(entry["text"])):
            continue
        # GCC lists the way to an error before it, and Clang after it; both list a macro's use after it.
        before = [other for other in entries[:position] if "required from" in other["text"]][-2:]
        after = [other for other in entries[position + 1 :] if "note: in " in other["text"]]
        if place := next((other for other in (entry, *reversed(before), *after) if _is_users(other["file"])), None):
            file, line = Path(place["file"]), int(place["line"])
            found.append(f"{file}:{line}: error: {error[1]}{quoted_line(file, line)}")
    return found


def _is_users(file: str) -> bool:
    return not Path(file).is_relative_to(resources.INCLUDE) and "/include/c++/" not in file and Path(file).is_file()
