"""Races what follows a fit against R's TMB, in CPU time on one core, and compares the answers.

    python after_fit.py [CASE ...]    how many times faster each tool is
    python after_fit.py --store       writes tests/after_fit_values.npz

race.py says how to install TMB. Storing needs lme4 too; set LME4_RSCRIPT if another R has it.
Both sides start from a fit with its Hessian, except `profiled`, which is a whole fit with `profile=`.
"""

import argparse
import os
import subprocess
import time

from race import HERE, run_tmb  # first, since it limits the threads

# isort: split
import numpy as np
import pandas as pd

import tmbpy
from after_fit_tools import OPTIONS, difference, make, tools

SIZE = 120
LME4 = """
suppressMessages(library(lme4))
data <- read.csv("stdin")
control <- glmerControl("bobyqa", optCtrl = list(rhoend = 1e-10), tolPwrss = 1e-13)
fit <- glmer(y ~ x + (1 | group), data, binomial, control, nAGQ = 9)
cat(sprintf("%.12g", c(-logLik(fit), fixef(fit), getME(fit, "theta"), sqrt(diag(as.matrix(vcov(fit)))))))
"""


def race(name: str) -> None:
    case = make(name, SIZE)
    peer = run_tmb(case, "after_fit.R", **OPTIONS[name])
    theirs = {key: np.array(value, float) for key, value in peer["values"].items()}
    for key, tool in tools(case, theirs).items():
        times: list[float] = []
        while len(times) < 5 and sum(times) < 2:
            fit = tmbpy.fit(case.template, case.data, case.parameters, random=case.random)  # with nothing cached
            start = time.process_time()
            ours = tool.run(fit)
            times.append(time.process_time() - start)
        gap = difference(ours, theirs[key])
        assert gap < tool.tolerance, f"{name}, {key}: the answers differ by {gap:.2g}"
        if key in peer["seconds"]:
            seconds = peer["seconds"][key][0]
            print(f"{name:11}{key:24}{seconds:9.3f} s {min(times):9.4f} s {seconds / min(times):7.1f}x {gap:8.0e}")


def binary_clusters() -> dict[str, np.ndarray]:
    rng = np.random.default_rng(1)
    group, x = np.repeat(np.arange(150), 3), rng.normal(size=450)
    odds = np.exp(-0.5 + x + rng.normal(0, 2, 150)[group])
    return {"y": rng.binomial(1, odds / (1 + odds)).astype(float), "x": x, "group": group}


def store() -> None:
    arrays = {}
    for name, options in OPTIONS.items():
        case = make(name, SIZE)
        parts = {"data": case.data, "tmb": run_tmb(case, "after_fit.R", **options)["values"]}
        arrays |= {f"{name}/{part}/{key}": value for part, values in parts.items() for key, value in values.items()}
    data = binary_clusters()
    command = [os.environ.get("LME4_RSCRIPT", "Rscript"), "-e", LME4]
    done = subprocess.run(command, input=pd.DataFrame(data).to_csv(), stdout=subprocess.PIPE, text=True, check=True)
    arrays |= {f"binary/data/{key}": value for key, value in data.items()}
    arrays["binary/lme4/values"] = np.array(done.stdout.split(), float)
    np.savez_compressed(HERE.parents[1] / "tests" / "after_fit_values.npz", **arrays)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", default=list(OPTIONS))
    parser.add_argument("--store", action="store_true")
    arguments = parser.parse_args()
    if arguments.store:
        store()
    else:
        print(f"{'case':11}{'tool':24}{'TMB':>11} {'tmbpy':>11} {'ratio':>8} {'differ':>8}")
        for case_name in arguments.cases:
            race(case_name)
