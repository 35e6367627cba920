"""Race tmbpy against R's TMB, CmdStan and nutpie on the same models, data and core, and compare the answers.

    python race.py fit [CASE ...]       compile, derivatives and whole fits against TMB
    python race.py sample [CASE ...]    smallest bulk ESS per second against CmdStan and nutpie

The peers, in environments of their own; this one needs tmbpy, cmdstanpy and arviz-stats:
    micromamba create -p R -c conda-forge r-base=4.5 r-tmb r-jsonlite     # put R/bin last on the PATH
    micromamba create -p S -c conda-forge cmdstan                         # run under `micromamba run -p S`
    micromamba create -p P -c conda-forge python=3.12 pip && P/bin/pip install pymc nutpie
    export NUTPIE_PYTHON=P/bin/python                                     # without it nutpie is left out
Every ratio is "times better than the peer", the median over a few data sets. A wrong answer raises.
Run it on a quiet machine; the first run precompiles TMB, which takes minutes.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ[variable] = "1"
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

import numpy as np  # noqa: E402
import scipy.sparse as sp  # noqa: E402

from cases import SIMULATORS, Case, make  # noqa: E402

HERE = Path(__file__).resolve().parent
BUILDS = Path(tempfile.gettempdir()) / "yardstick-builds"
Row = dict[str, float]


def timed(f: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = f()
    return time.perf_counter() - start, result


def per_call(f: Callable[[int], Any], budget: float = 0.6) -> float:
    f(0)
    calls, start = 0, time.perf_counter()
    while calls < 4 or time.perf_counter() - start < budget:
        f(calls := calls + 1)
    return (time.perf_counter() - start) / calls


def encode(value: Any) -> dict[str, Any]:
    if sp.issparse(value):
        coo = value.tocoo()
        return {"i": coo.row.tolist(), "j": coo.col.tolist(), "x": coo.data.tolist(), "dim": coo.shape}
    return {"x": np.ravel(value, "F").tolist(), "dim": np.shape(value)}


def run_tmb(case: Case, script: str = "tmb_side.R", **options: Any) -> dict[str, Any]:
    inputs = {part: {k: encode(v) for k, v in getattr(case, part).items()} for part in ("data", "parameters")}
    inputs |= options
    with tempfile.TemporaryDirectory() as folder:
        request, reply = Path(folder, "case.json"), Path(folder, "result.json")
        request.write_text(json.dumps(inputs | {"template": str(case.template.resolve()), "random": case.random}))
        done = subprocess.run(["Rscript", HERE / script, request, reply, BUILDS], capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"TMB failed:\n{done.stderr[-2000:]}")
        return dict(json.loads(reply.read_text()))


def flatten(values: Mapping[str, Any], names: Iterable[str]) -> np.ndarray:
    return np.concatenate([np.empty(0), *(np.ravel(values[name], "F") for name in names)])


def race_fit(case: Case) -> Row:
    import tmbpy

    peer = run_tmb(case)
    theirs = {name: np.array(value) for name, value in peer["values"].items()}
    model = tmbpy.compile(case.template)
    with tempfile.TemporaryDirectory() as folder:
        edited = Path(folder, case.template.name)
        edited.write_text(f"{case.template.read_text()}\nint edit_{time.time_ns()};\n")
        seconds = {"compile": timed(lambda: tmbpy.compile(edited))[0]}

    fixed = [name for name in case.parameters if name not in case.random]
    groups = {"se": fixed, "random_se": case.random, "derived_se": peer["derived"] or []}

    def whole_fit() -> tuple[Any, dict[str, np.ndarray]]:
        fit = tmbpy.fit(model, case.data, case.parameters, random=case.random)
        return fit, {key: flatten(fit.std_errors, names) for key, names in groups.items()}

    seconds["fit"], (fit, errors) = timed(whole_fit)
    assert fit.converged, fit.diagnosis
    assert abs(fit.nll - theirs["nll"][0]) < 1e-3, (fit.nll, theirs["nll"])
    for key in groups:
        np.testing.assert_allclose(errors[key], theirs[key], rtol=1e-2, atol=1e-8, err_msg=key)

    start = {name: fit.estimates[name] for name in case.parameters}
    laplace = tmbpy.Objective(model, case.data, start, random=case.random)
    plain = tmbpy.Objective(model, case.data, start)

    def marginal(k: int) -> tuple[float, np.ndarray]:
        point = theirs["par"] + 0.5 * (-1) ** k * theirs["se"] * np.cos(np.arange(len(theirs["se"])) + 1 + k)
        return laplace.fn(point), laplace.gr(point)

    def joint(k: int) -> Any:
        return plain.gr(theirs["mode"] + 1e-6 * k)

    seconds |= {"marginal": per_call(marginal), "joint": per_call(joint)}
    value, gradient = marginal(1)
    np.testing.assert_allclose(value, theirs["marginal"][0], rtol=1e-8)
    np.testing.assert_allclose(gradient, theirs["marginal"][1:], rtol=1e-4, atol=1e-4)
    np.testing.assert_allclose(joint(1000), theirs["joint"], rtol=1e-7, atol=1e-7)
    return {name: peer["seconds"][name][0] / seconds[name] for name in ("compile", "joint", "marginal", "fit")}


def stack(draws: Mapping[str, np.ndarray], names: Iterable[str]) -> np.ndarray:
    """Chains x draws x quantities."""
    return np.concatenate([np.reshape(draws[name], (*np.shape(draws[name])[:2], -1)) for name in names], axis=2)


def ess(draws: np.ndarray) -> np.ndarray:
    from arviz_stats.base import array_stats

    return np.asarray(array_stats.ess(draws, chain_axis=0, draw_axis=1, method="bulk"))


def run_stan(case: Case, seed: int) -> tuple[float, dict[str, np.ndarray]]:
    from cmdstanpy import CmdStanModel

    text = (case.template.parent.parent / "stan" / f"{case.template.stem}.stan").read_text()
    source = BUILDS / f"{case.template.stem}_{zlib.crc32(text.encode())}.stan"
    if not source.exists():
        BUILDS.mkdir(exist_ok=True)
        source.write_text(text)
    model = CmdStanModel(stan_file=source, stanc_options={"O1": True}, cpp_options={"STAN_NO_RANGE_CHECKS": True})
    data = {f"n_{name}": len(v) for name, v in (case.data | case.parameters).items() if np.ndim(v)}
    data |= {name: v.astype(int) if np.all(v == np.round(v)) else v for name, v in case.data.items()}
    with tempfile.TemporaryDirectory() as folder:
        options = {"seed": seed, "inits": case.parameters, "parallel_chains": 1, "show_progress": False}
        fit = model.sample(data, output_dir=folder, **options)
        draws = {name: fit.stan_variable(name) for name in case.parameters}
        endings = [csv.read_text()[-500:] for csv in Path(folder).glob("*.csv")]
    totals = [re.findall(r"(\S+) seconds \(Total\)", ending)[0] for ending in endings]
    return sum(map(float, totals)), {name: v.reshape(4, len(v) // 4, -1) for name, v in draws.items()}


def run_nutpie(case: Case, seed: int) -> list[dict[str, float]]:
    if "NUTPIE_PYTHON" not in os.environ:
        return []
    with tempfile.NamedTemporaryFile(suffix=".npz") as inputs:
        np.savez(inputs.name, **case.data, **{f"start_{name}": value for name, value in case.parameters.items()})
        command = [
            os.environ["NUTPIE_PYTHON"],
            str(HERE / "nutpie_side.py"),
            case.template.stem,
            inputs.name,
            str(seed),
        ]
        return list(json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()[-1]))


def race_sample(case: Case, seed: int) -> Row:
    """Both sides at their defaults, warm-up included. Laplace sampling is judged on the fixed effects."""
    import tmbpy

    fixed = [name for name in case.parameters if name not in case.random]
    their_seconds, their_draws = run_stan(case, seed)
    model, nutpie, row = tmbpy.compile(case.template), run_nutpie(case, seed), {}
    for label, names in (("full", list(case.parameters)), ("laplace", fixed)):
        options = {"random": case.random, "laplace": label == "laplace", "seed": seed}
        seconds, posterior = timed(partial(tmbpy.sample, model, case.data, case.parameters, **options))
        ours, theirs = stack(posterior.draws, names), stack(their_draws, names)
        our_ess, their_ess = ess(ours), ess(theirs)
        assert our_ess.min() > min(400, their_ess.min() / 2), f"{label}: smallest ESS is {our_ess.min():.0f}"
        allowed = 6 * np.sqrt(1 / our_ess + 1 / their_ess) + 0.1 * options["laplace"]
        spread = theirs.std((0, 1))
        for moment in (np.mean, np.std):
            gap = np.abs(moment(ours, (0, 1)) - moment(theirs, (0, 1))) / spread
            assert np.all(gap < allowed), f"{label}: a {moment.__name__} is off by {gap.max():.2f} sd"
        rate = our_ess.min() / seconds
        row[f"{label}/stan"] = rate / (their_ess.min() / their_seconds)
        if nutpie:
            row[f"{label}/nutpie"] = rate / max(min(rates[name] for name in names) for rates in nutpie)
    return row


def race(job: str, cases: Sequence[Case], seed: int) -> Row:
    rows = [race_fit(case) if job == "fit" else race_sample(case, seed) for case in cases]
    return {column: statistics.median(row[column] for row in rows) for column in rows[0]}


def show(name: str, row: Row) -> None:
    print(f"{name:14}", *(f"{column} {ratio:6.1f}x " for column, ratio in row.items()), flush=True)


def geometric_mean(rows: Sequence[Row]) -> Row:
    return {column: statistics.geometric_mean(row[column] for row in rows) for column in rows[0]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=["fit", "sample"])
    parser.add_argument("cases", nargs="*")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3], help="one data set for each")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the size of the data")
    args = parser.parse_args()
    everything = list(SIMULATORS) if args.job == "fit" else sorted(path.stem for path in HERE.glob("stan/*.stan"))
    rows = []
    for name in args.cases or everything:
        rows.append(race(args.job, [make(name, seed, args.scale) for seed in args.seeds], args.seeds[0]))
        show(name, rows[-1])
    show("geometric mean", geometric_mean(rows))


if __name__ == "__main__":
    main()
