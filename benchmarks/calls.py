"""Times every public call on a small and a large input, with the bundled selection model: python calls.py"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

import tmbpy


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def before_data(folder: Path) -> tuple[tmbpy.Model, dict[str, float]]:
    def python(code: str) -> float:
        return min(timed(lambda: subprocess.run([sys.executable, "-c", code], check=True))[0] for _ in range(3))

    seconds = {"import and first use": python("import tmbpy; tmbpy.fit") - python("pass")}
    os.environ["TMBPY_CACHE_DIR"] = str(folder / "cache")
    seconds["first compile"], model = timed(lambda: tmbpy.compile("fluctuating_selection"))
    edited = shutil.copytree(model.source.parent, folder / "models") / model.source.name
    edited.write_text(edited.read_text() + "// edited\n")
    seconds["compile after an edit"] = timed(lambda: tmbpy.compile(edited))[0]
    seconds["compile, cached"] = timed(lambda: tmbpy.compile(edited))[0]
    return model, seconds


def with_data(model: tmbpy.Model, years: int, broods: int) -> dict[str, float]:
    data, seconds = tmbpy.simulators.fluctuating_selection(years, broods, seed=1), {}
    seconds["set-up"], objective = timed(lambda: tmbpy.Objective(model, data))
    seconds["explain"] = timed(objective.explain)[0]
    seconds["fit, with standard errors"], fit = timed(lambda: tmbpy.fit(model, data))
    seconds["Hessian alone"] = timed(lambda: objective.he(fit.par))[0]
    seconds["report"] = timed(lambda: fit.report)[0]
    seconds["simulate"] = timed(lambda: fit.simulate(seed=1))[0]
    seconds["fit.summary"] = timed(fit.summary)[0]
    seconds["sample"], posterior = timed(lambda: tmbpy.sample(model, data, seed=1, progress=False))
    seconds["posterior.summary"] = timed(posterior.summary)[0]
    return seconds


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        compiled, once = before_data(Path(scratch))
        print(pd.Series(once).to_string(float_format="{:.3g} s".format))
        sizes = {"1,250 observations": with_data(compiled, 50, 25), "100,000": with_data(compiled, 500, 200)}
        print((1000 * pd.DataFrame(sizes)).to_string(float_format="{:,.1f} ms".format))
