"""Picks the user's own mistake out of a compiler's output."""

import re
from pathlib import Path

from tmbpy import resources
from tmbpy.errors import CompileError, listed

_LOCATED = re.compile(r"^(?P<file>[^\s].*?):(?P<line>\d+):(?:\d+:)? +(?P<text>.*)$", re.MULTILINE)
_ERROR = re.compile(r"(?:fatal )?error: (.*)")
_MOST_ERRORS = 5
_UNDEFINED = re.compile(r"(?m)undefined (?:reference to `|(?:hidden )?symbol: )(.*?)'?$|^ +\"(.*)\", referenced")

# What TMB has and tmbpy lacks, by how it shows in an error or on the line that has one.
_UNSUPPORTED = {
    r"\bnewton::Laplace|'Laplace_?'": "newton::Laplace; list the integrated effects in `random`",
    r"\bnewton::Newton|'Newton(Solver)?'|\bnewton_config": "newton::Newton; write out a fixed number of steps",
    r"\binterpol2D": "interpol2D",
    r"\bTMBad::(?!min\b|max\b)|\bad_aug\b|\bad_plain\b": "TMBad's tape or its scalar types",
    r"\bRcpp\w*(\.h|::)|namespace Rcpp": "Rcpp",
}


def compile_error(source: Path, output: str, status: int) -> CompileError:
    """An error that starts with the user's file, line and message."""
    if mishap := outside_cause(output, status):
        return CompileError(f"{source}: {mishap}", output)
    errors = list(dict.fromkeys(_located_errors(output)))
    if errors:
        more = "\n(and more, which the exception's `output` has)" if len(errors) > _MOST_ERRORS else ""
        return CompileError("\n".join(errors[:_MOST_ERRORS]) + more, output)
    if symbols := list(dict.fromkeys(gnu or apple for gnu, apple in _UNDEFINED.findall(output))):
        if any(re.match(r"objective_function<.*>::operator\(\)", symbol) for symbol in symbols):
            problem = "the template does not define objective_function<Type>::operator()"
        else:
            problem = f"the template declares {listed(symbols)}, but nothing defines it"
        return CompileError(
            f"{source}: error: {problem}\ntmbpy does not support a model in several .cpp files (#include the others "
            "from this one), nor linking to R or to another library",
            output,
        )
    return CompileError(f"{source}: the compiler failed with status {status}\n{output[:2000]}", output)


def outside_cause(output: str, status: int) -> str:
    """Why the compiler failed, if that was no fault of the code."""
    if full := re.search("No space left on device|Disk quota exceeded|File too large|File size limit exceeded", output):
        return (
            f"the compiler cannot write its files ({full[0]}); "
            "free some space, or name other folders in TMBPY_CACHE_DIR and TMPDIR"
        )
    if status < 0 or re.search("signal terminated program|unable to execute command: Killed", output):
        return "the compiler was killed or crashed; it may have run out of memory"
    return ""


def quoted_line(file: Path, line: int, content: bytes | None = None) -> str:
    """The text of a line, indented on a line of its own, or nothing if it cannot be read."""
    try:
        return "\n    " + (content or file.read_bytes()).splitlines()[line - 1].decode("utf-8-sig", "replace").strip()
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
            found.append(f"{file}:{line}: error: {_explained(error[1], quoted_line(file, line))}")
    return found


def _explained(message: str, quoted: str) -> str:
    code = quoted.partition("//")[0]
    missing = (name for pattern, name in _UNSUPPORTED.items() if re.search(pattern, f"{message} {code.strip()}"))
    return f"tmbpy does not support {name}{quoted}" if (name := next(missing, None)) else message + quoted


def _is_users(file: str) -> bool:
    return not Path(file).is_relative_to(resources.INCLUDE) and "/include/c++/" not in file and Path(file).is_file()
