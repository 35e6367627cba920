"""Writes a study's tables as CSV, its figures as PNG, and all of it as one HTML page."""

import base64
from collections import Counter
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from matplotlib import pyplot
from matplotlib.figure import Figure

from .claims import METHOD, Claim

_DOTS_PER_INCH = 90


class Report:
    """Files are written as they are added, so that only one figure is open at a time."""

    def __init__(self, out: Path, title: str, *introduction: str) -> None:
        self._out, self._title, self._introduction = out, title, introduction
        self._blocks: list[dict[str, Any]] = []
        self.claims: list[Claim] = []

    def section(self, heading: str, *paragraphs: str) -> None:
        self._blocks.append({"heading": heading, "paragraphs": paragraphs})

    def table(self, name: str, caption: str, table: pd.DataFrame, shown: pd.DataFrame | None = None) -> None:
        """The page may show a shorter form than the file has."""
        self.data(name, table)
        shown = table if shown is None else shown
        rows = [list(map(_cell, row)) for row in shown.itertuples(index=False)]
        self._blocks.append({"caption": caption, "file": f"{name}.csv", "columns": list(shown), "rows": rows})

    def data(self, name: str, table: pd.DataFrame) -> None:
        """A table that is too long for the page."""
        table.to_csv(self._out / f"{name}.csv", index=False)

    def figure(self, name: str, caption: str, figure: Figure) -> None:
        file = self._out / f"{name}.png"
        figure.savefig(file, dpi=_DOTS_PER_INCH)
        pyplot.close(figure)
        self._blocks.append(
            {"caption": caption, "file": file.name, "png": base64.b64encode(file.read_bytes()).decode()}
        )

    @property
    def tally(self) -> str:
        counts = Counter(claim.verdict for claim in self.claims)
        return ", ".join(f"{counts[verdict]} {verdict}" for verdict in ("reproduced", "not reproduced", "untestable"))

    def finish(self, sizes: pd.DataFrame) -> None:
        self.section("What was run")
        self.table("sizes", "The parts of this run. The time is the CPU time of the fits.", sizes)
        rows = [(claim.text, claim.verdict, claim.obstacle, *check) for claim in self.claims for check in claim.checks]
        self.data("claims", pd.DataFrame(rows, columns=["claim", "verdict", "obstacle", "holds", "evidence"]))
        pages = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
        page = pages.get_template("report.html").render(
            title=self._title,
            introduction=self._introduction,
            tally=self.tally,
            method=METHOD,
            claims=self.claims,
            blocks=self._blocks,
        )
        (self._out / "report.html").write_text(page, encoding="utf-8", errors="replace")


def with_error(values: "pd.Series[float]", errors: "pd.Series[float]") -> list[str]:
    """Cells such as "18.52 (3.7)"."""
    return [
        _cell(value) + ("" if pd.isna(error) else f" ({error:.3g})")
        for value, error in zip(values, errors, strict=True)
    ]


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return str(value)
