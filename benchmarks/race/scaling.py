"""How time and memory grow with the data, each run in a process of its own. Run it on a quiet Linux machine.

python scaling.py growth [CASE ...]    each case at scale 10 over scale 1, on one core
python scaling.py million [--tmb]      10^6 observations on one core and on two, and 10^6 random effects
"""

import argparse
import multiprocessing
import os
import resource
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import tmbpy
from cases import SIMULATORS, make

CORES = sorted(os.sched_getaffinity(0))


def megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def measure(name: str, scale: float, cores: int) -> dict[str, float]:
    os.sched_setaffinity(0, CORES[:cores])
    case = make(name, 1, scale)
    model, before, start = tmbpy.compile(case.template), megabytes(), time.perf_counter()
    fit = tmbpy.fit(model, case.data, case.parameters, random=case.random)
    row = {"fit": time.perf_counter() - start, "peak": megabytes(), "memory": megabytes() - before, "nll": fit.nll}
    assert fit.converged, fit.diagnosis
    assert all(np.isfinite(fit.std_errors[name]).all() for name in case.parameters)

    estimates, step = {name: fit.estimates[name] for name in case.parameters}, 0.5 * np.sqrt(np.diag(fit.cov))
    del fit
    objective = tmbpy.Objective(model, case.data, estimates, random=case.random)
    calls, start = 0, time.perf_counter()
    while calls < 4 or time.perf_counter() - start < 0.3:
        objective.gr(objective.par + step * np.cos(np.arange(len(step)) + (calls := calls + 1)))
    return row | {"evaluation": (time.perf_counter() - start) / calls}


def apart(name: str, scale: float, cores: int = 1) -> dict[str, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, name, scale, cores).result()


def growth(names: list[str]) -> None:
    for name in names or SIMULATORS:
        small, large = apart(name, 1), apart(name, 10)
        print(
            f"{name:14} evaluation {1e3 * small['evaluation']:8.3f} -> {1e3 * large['evaluation']:8.3f} ms "
            f"({large['evaluation'] / small['evaluation']:5.1f}x)   memory {small['memory']:4.0f} -> "
            f"{large['memory']:5.0f} MB   fit {small['fit']:6.3f} -> {large['fit']:6.3f} s",
            flush=True,
        )


def million(with_tmb: bool) -> None:
    one, two, states = apart("selection", 200), apart("selection", 200, cores=2), apart("ricker", 500)
    assert one["nll"] == two["nll"]
    for title, row in {"selection, 1 core": one, "selection, 2 cores": two, "ricker, 10^6 states": states}.items():
        print(f"{title:20} fit {row['fit']:.2f} s   peak {row['peak']:.0f} MB   evaluation {row['evaluation']:.4f} s")
    print(f"two cores: fit {one['fit'] / two['fit']:.2f}x, evaluation {one['evaluation'] / two['evaluation']:.2f}x")
    if with_tmb:
        from race import run_tmb

        peer = run_tmb(make("selection", 1, 200))
        assert abs(peer["values"]["nll"][0] - one["nll"]) < 1e-3, (peer["values"]["nll"], one["nll"])
        print(f"TMB fit {peer['seconds']['fit'][0]:.1f} s: {peer['seconds']['fit'][0] / one['fit']:.1f}x on one core")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=["growth", "million"])
    parser.add_argument("cases", nargs="*")
    parser.add_argument("--tmb", action="store_true", help="also fit with R's TMB, which takes minutes")
    args = parser.parse_args()
    growth(args.cases) if args.job == "growth" else million(args.tmb)
