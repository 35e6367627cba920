"""Where a study's parts run, and where their results are kept."""

from concurrent.futures import Executor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

import tmbpy


@dataclass
class Runs:
    out: Path
    study: str
    seed: int = 0
    workers: int | None = None
    executor: Executor | None = None
    #: By part, as they finish.
    results: dict[str, pd.DataFrame] = field(default_factory=dict, init=False)

    def run(self, part: str, task: Any, settings: Any, replicates: int = 1) -> pd.DataFrame:
        """The rows of the replicates that succeeded. Parts with equal settings get the same data sets."""
        self.results[part] = rows = tmbpy.simulation.run(
            task,
            settings,
            replicates,
            seed=self.seed,
            store=self.out / "replicates" / self.study / f"{part}.sqlite",
            workers=self.workers,
            executor=self.executor,
            progress=part,
        )
        failed = rows["error"].notna()
        by_setting = failed.groupby([rows[name] for name in rows.columns[: list(rows).index("replicate")]])
        if (hopeless := by_setting.transform("all")).any():
            raise tmbpy.TmbpyError(f"every replicate of a setting of {part} failed: {rows['error'][hopeless].iloc[0]}")
        return rows[~failed].drop(columns="error")

    def sizes(self) -> pd.DataFrame:
        """What was run, for the report."""
        sizes = {}
        for part, rows in self.results.items():
            failed = rows["error"].notna()
            fits = rows[~failed].drop_duplicates(rows.columns.intersection(_OF_A_FIT))
            sizes[part] = {
                "replicates of each setting": rows["replicate"].nunique(),
                "failed replicates": failed.sum(),
                "fits": len(fits),
                "failed fits": fits["failure"].notna().sum() if "failure" in fits else 0,
                "CPU minutes": round(fits["cpu_seconds"].sum() / 60, 2),
            }
        return pd.DataFrame.from_dict(sizes, orient="index").rename_axis("part").reset_index()


# A fit may have several rows, which share these.
_OF_A_FIT = ["replicate", "prior", "cpu_seconds"]
