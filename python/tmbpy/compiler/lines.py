"""Finds the line of a template that a stack inside its library had reached."""

import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from tmbpy.compiler.build import SNAPSHOT
from tmbpy.compiler.messages import quoted_line


def locate(message: str, source: Path, library: str, frames: Sequence[int]) -> str:
    """The message, led by the innermost line of the user's own, or by the file alone if no tool can tell the line."""
    tool = shutil.which("addr2line") or shutil.which("llvm-addr2line")
    if tool and frames:
        listing = subprocess.run([tool, "-i", "-e", library, *map(hex, frames)], capture_output=True, errors="replace")
        for name, line in re.findall(r"^(.*):([1-9]\d*)(?: \(.*\))?$", listing.stdout, re.MULTILINE):
            # The build maps the template's folder to ".", which marks the user's own headers.
            header = re.search(r"(?:^|/)\./(.*)", name)
            if name.endswith(SNAPSHOT) or header:
                file = source.parent / header[1] if header and not name.endswith(SNAPSHOT) else source
                return f"{file}:{line}: {message}{quoted_line(file, int(line))}"
    return f"{source}: {message}"
