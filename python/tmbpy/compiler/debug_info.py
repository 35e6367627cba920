"""Reads a library's table of lines, on machines that have no addr2line."""

import os
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any


def places(library: str, addresses: Sequence[int]) -> Iterator[tuple[str, int]]:
    """The file and line of each address, and then those of the calls that it is inlined in. It reads DWARF 4.

    There are none without pyelftools, which comes with the `zig` extra.
    """
    try:
        from elftools.common.exceptions import ELFError
        from elftools.elf.elffile import ELFFile
    except ImportError:
        return
    try:
        with ELFFile.load_from_path(library) as file:
            dwarf = file.get_dwarf_info(relocate_dwarf_sections=False)
    except (OSError, ELFError):
        return
    template = _Unit(next(dwarf.iter_CUs()))  # it is linked first
    for address in addresses:
        yield from template.places(address)


class _Unit:
    def __init__(self, unit: Any) -> None:
        self._unit = unit
        self._table = unit.dwarfinfo.line_program_for_CU(unit)
        self._rows = [entry.state for entry in self._table.get_entries() if entry.state]

    def places(self, address: int) -> Iterator[tuple[str, int]]:
        for row, following in pairwise(self._rows):
            if row.address <= address < following.address and not row.end_sequence:
                yield self._file(row.file), row.line
                yield from self._calls(self._unit.get_top_DIE(), address)
                return

    def _calls(self, scope: Any, address: int) -> Iterator[tuple[str, int]]:
        """Innermost first."""
        for child in scope.iter_children():
            if any(address in span for span in self._spans(child.attributes)):
                yield from self._calls(child, address)
                if line := child.attributes.get("DW_AT_call_line"):
                    yield self._file(child.attributes["DW_AT_call_file"].value), line.value
                return

    def _spans(self, attributes: Any) -> list[range]:
        if size := attributes.get("DW_AT_high_pc"):
            start = attributes["DW_AT_low_pc"].value
            return [range(start, start + size.value)]
        if listed := attributes.get("DW_AT_ranges"):
            base = self._unit.get_top_DIE().attributes["DW_AT_low_pc"].value
            spans = self._unit.dwarfinfo.range_lists().get_range_list_at_offset(listed.value, self._unit)
            return [range(base + span.begin_offset, base + span.end_offset) for span in spans]
        return []

    def _file(self, number: int) -> str:
        entry = self._table["file_entry"][number - 1]
        folder = self._table["include_directory"][entry.dir_index - 1] + b"/" if entry.dir_index else b""
        return os.fsdecode(folder + entry.name)
