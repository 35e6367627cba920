"""A template's text and that of its own headers: all that is needed to compile it again, anywhere."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from tmbpy.compiler import cache

_INCLUDE = re.compile(rb'(#[ \t]*include[ \t]*)["<]([^">\n]+)[">]')


@dataclass(frozen=True)
class Template:
    source: Path
    text: bytes
    #: By their paths as the compiler found them: from the template's folder where they were found through it.
    headers: dict[str, bytes]

    @property
    def digest(self) -> str:
        return cache.digest(self.text, *self.headers, *self.headers.values())

    def content(self, file: Path) -> bytes | None:
        """Of the template or a header, as it was when it was compiled."""
        files = {self.source.parent / name: content for name, content in self.headers.items()}
        return (files | {self.source: self.text}).get(file)

    def unpack(self, folder: Path) -> tuple[Path, bytes]:
        """Writes the headers, all inside `folder`. Returns a place among them for the template, and its text."""
        climb = max((Path(name).parts.count("..") for name in self.headers), default=0)
        home = folder.joinpath(*["_"] * climb, "template")
        home.mkdir(parents=True)
        copies = {name: home / name.lstrip("/") for name in self.headers}
        # What was found by an absolute path, or through the compiler's own -I, would not be found among the copies.
        elsewhere = {name: copies[name] for name in self._found_elsewhere()}

        def redirect(directive: re.Match[bytes]) -> bytes:
            written = os.fsdecode(directive[2])
            matches = [name for name in elsewhere if f"/{name}".endswith(f"/{written}") or written.endswith(f"/{name}")]
            return b'%s"%s"' % (directive[1], bytes(elsewhere[matches[0]])) if len(matches) == 1 else directive[0]

        for name, copy in copies.items():
            for parent in reversed(copy.parents):  # one by one, since the path can turn back
                parent.mkdir(exist_ok=True)
            copy.write_bytes(_INCLUDE.sub(redirect, self.headers[name]))
        return home / self.source.name, _INCLUDE.sub(redirect, self.text)

    def _found_elsewhere(self) -> list[str]:
        near = {
            os.path.normpath(start / written)
            for name, content in [(self.source.name, self.text), *self.headers.items()]
            for written in (Path(os.fsdecode(directive[2])) for directive in _INCLUDE.finditer(content))
            for start in (Path(), Path(name).parent)
            if not written.is_absolute()
        }
        return [name for name in self.headers if os.path.normpath(name) not in near]
