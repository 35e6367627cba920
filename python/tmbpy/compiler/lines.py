"""Finds the line of a template that a stack inside its library had reached."""

import re
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

from tmbpy.compiler import debug_info
from tmbpy.compiler.build import SNAPSHOT
from tmbpy.compiler.messages import quoted_line
from tmbpy.compiler.template import Template


def locate(message: str, template: Template, library: str, frames: Sequence[int]) -> str:
    """The message, led by the innermost line of the user's own, or by the file alone if no tool can tell the line."""
    source = template.source
    for name, line in _places(library, frames) if frames and Path(library).exists() else ():
        # The build maps the template's folder to ".", which marks the user's own headers.
        header = re.search(r"(?:^|/)\./(.*)", name)
        if line and (name.endswith(SNAPSHOT) or header):
            file = source.parent / header[1] if header and not name.endswith(SNAPSHOT) else source
            return f"{file}:{line}: {message}{quoted_line(file, line, template.content(file))}"
    return f"{source}: {message}"


def _places(library: str, frames: Sequence[int]) -> Iterable[tuple[str, int]]:
    if not (tool := shutil.which("addr2line") or shutil.which("llvm-addr2line")):
        return debug_info.places(library, frames)
    listing = subprocess.run([tool, "-i", "-e", library, *map(hex, frames)], capture_output=True, errors="replace")
    return [(name, int(line)) for name, line in re.findall(r"(?m)^(.*):(\d+)(?: \(.*\))?$", listing.stdout)]
