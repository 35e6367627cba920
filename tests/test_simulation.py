import datetime
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import polars
import pytest
import scipy.stats

import tmbpy
from tmbpy.sampling.settings import Settings
from tmbpy.simulation import FailedReplicateWarning, performance, run

GRID = {"n": [5, 20], "sd": [1.0, 3.0]}


def sample_mean(rng, n, sd, shift=0):
    mean, half = rng.normal(shift, sd, n).mean(), scipy.stats.norm.ppf(0.9) * sd / n**0.5
    return {"estimate": mean, "lower": mean - half, "upper": mean + half}


@pytest.fixture
def here():
    """`run` in threads, which start faster than processes."""
    with ThreadPoolExecutor(2) as threads:
        yield partial(run, executor=threads)


def test_results_depend_on_the_seed_and_the_setting_alone(here):
    results = run(sample_mean, GRID, 3, workers=2)
    assert list(results.columns) == ["n", "sd", "replicate", "estimate", "lower", "upper", "error"]
    assert results["estimate"].nunique() == 12
    pd.testing.assert_frame_equal(results, here(sample_mean, GRID, 3), check_exact=True)
    other_grid = here(sample_mean, pd.DataFrame({"sd": [7, 3], "n": [5, 20]}), 5)
    assert list(other_grid["estimate"][5:8]) == list(results["estimate"][9:])
    assert not here(sample_mean, GRID, 3, seed=1)["estimate"].isin(results["estimate"]).any()


def test_a_task_may_return_several_rows_or_a_labelled_frame(here):
    rows = here(lambda rng, k: [{"j": j, "draws": np.arange(k)} for j in range(k)], {"k": np.array([1, 2])}, 1)
    assert rows[["k", "j", "draws"]].to_numpy().tolist() == [[1, 0, [0]], [2, 0, [0, 1]], [2, 1, [0, 1]]]
    rows = here(lambda rng: pd.DataFrame({"estimate": [1.5, np.nan]}, index=["a", "b"]), {}, 1)
    assert list(rows["index"]) == ["a", "b"]
    np.testing.assert_array_equal(rows["estimate"], [1.5, np.nan])


def test_a_replicate_that_raises_or_crashes_is_recorded_and_the_rest_go_on():
    def task(rng, fate):
        if fate == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        return {"value": 1 / (fate == "fine")}

    with pytest.warns(FailedReplicateWarning, match="2 of 3 replicates failed"):
        results = run(task, {"fate": ["crash", "raise", "fine"]}, 1, workers=1)
    assert "the worker process died" in results["error"][0]
    assert results["error"][1].startswith("ZeroDivisionError")
    assert results["value"][2] == 1


def test_a_worker_samples_on_one_thread():
    def task(rng):
        return {"threads": Settings(False, 4, 10, None, 1, 0.8, 10, "auto", "native", None, None).workers}

    assert list(run(task, {}, 1, workers=1)["threads"]) == [1]


def test_a_failed_replicate_is_tried_again_on_resuming(here, tmp_path):
    def task(rng, name):
        return {"text": (tmp_path / name).read_text()}

    study = partial(here, task, {"name": ["a", "b"]}, 1, store=tmp_path / "study.sqlite")
    (tmp_path / "a").write_text("first")
    with pytest.warns(FailedReplicateWarning, match="FileNotFoundError"):
        study()
    for name in "ab":
        (tmp_path / name).write_text("second")
    assert list(study()["text"]) == ["first", "second"]


KILLED_STUDY = """
import pathlib, time, tmbpy

def task(rng):
    value = rng.random()
    with open("calls", "a") as calls:
        print(value, file=calls)
    while len(pathlib.Path("calls").read_text().split()) > 4 and not pathlib.Path("go").exists():
        time.sleep(0.01)
    return {"value": value}

tmbpy.simulation.run(task, {}, 8, store="study.sqlite", workers=1).to_json("results", double_precision=15)
"""


def test_a_killed_study_resumes_with_nothing_finished_lost(here, tmp_path):
    (tmp_path / "study.py").write_text(KILLED_STUDY)

    def finished():
        with tmbpy.simulation.store.opened(tmp_path / "study.sqlite") as store:
            return len(store.finished())

    def calls():
        return (tmp_path / "calls").read_text().split() if (tmp_path / "calls").exists() else []

    with subprocess.Popen([sys.executable, "study.py"], cwd=tmp_path, start_new_session=True) as study:
        while study.poll() is None and (len(calls()) < 5 or finished() < 4):
            time.sleep(0.02)
        os.killpg(study.pid, signal.SIGKILL)
    (tmp_path / "go").touch()
    subprocess.run([sys.executable, "study.py"], cwd=tmp_path, check=True)
    expected = here(lambda rng: {"value": rng.random()}, {}, 8)["value"]
    assert list(map(float, calls())) == [*expected[:5], *expected[4:]]
    np.testing.assert_allclose(pd.read_json(tmp_path / "results")["value"], expected, rtol=1e-12)


def test_a_store_grows_but_refuses_another_study(here, tmp_path):
    study = partial(here, store=tmp_path / "deep" / "study.sqlite")
    task = partial(sample_mean, shift=1)
    study(task, GRID | {"n": 5}, 2)
    whole = study(task, GRID, 3)
    pd.testing.assert_frame_equal(whole, here(task, GRID, 3), check_exact=True)
    for other, settings, seed, message in [
        (task, GRID, 1, "seed was 0 and is now 1"),
        (partial(sample_mean, shift=2), GRID, 0, "shift was 1 and is now 2"),
        (task, GRID | {"n": [5, 21]}, 0, 'it has the setting {"n": 20, "sd": 1}'),
        (lambda rng, n, sd: {}, GRID, 0, "the task was sample_mean"),
    ]:
        with pytest.raises(tmbpy.InputError, match=message):
            study(other, settings, 3, seed=seed)
    pd.testing.assert_frame_equal(study(task, GRID, 3), whole, check_exact=True)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("SIZE = 5", "SIZE = 6", "SIZE in draw was 5 and is now 6"),
        ("mean()", "std()", "the code of task has changed"),
        ("normal", "uniform", "the code of draw has changed"),
    ],
)
def test_a_store_notices_an_edit_to_the_script(here, tmp_path, old, new, message):
    script = "SIZE = 5\ndef draw(rng): return rng.normal(size=SIZE)\ndef task(rng): return {'x': draw(rng).mean()}"

    def study(text):
        exec(text, scope := {"__name__": "script"})
        return here(scope["task"], {}, 1, store=tmp_path / "study.sqlite")

    assert study(script).equals(study("# A comment.\n" + script))
    with pytest.raises(tmbpy.InputError, match=message):
        study(script.replace(old, new))


@pytest.mark.parametrize(
    "data",
    [
        lambda first: pd.DataFrame({"y": [first, 5]}, index=[0, 0]),
        lambda first: polars.DataFrame({"y": [first, 5]}),
        lambda first: {"y": polars.Series([first, 5])},
        lambda first: {"site": pd.Categorical([first, 5])},
        lambda first: pd.array([first, None]),
        lambda first: datetime.date(2020, 1, first),
    ],
    ids=["repeated index", "polars frame", "polars column", "factor", "nullable", "date"],
)
def test_a_store_notices_other_data_in_any_container(here, tmp_path, data):
    def study(first):
        return here(partial(lambda rng, data: {"x": 1}, data=data(first)), {}, 1, store=tmp_path / "study.sqlite")

    assert study(1).equals(study(1))
    with pytest.raises(tmbpy.InputError, match="different study: data"):
        study(2)


def test_a_file_that_is_not_a_store_is_left_alone(here, tmp_path):
    (notes := tmp_path / "notes.csv").write_text("a,b\n" * 100)
    with pytest.raises(tmbpy.InputError, match=r"notes\.csv: file is not a database"):
        here(sample_mean, GRID, 1, store=notes)
    assert notes.read_text() == "a,b\n" * 100


@pytest.mark.parametrize(
    ("settings", "options", "message"),
    [
        ({"n": [5], "sdd": [1]}, {}, r"task\(rng, n, sdd\)"),
        ({"n": [5, 5.0], "sd": 1}, {}, "twice"),
        ({"n": [], "sd": 1}, {}, "no values"),
        ([{"n": 5, "sd": [1, 2]}], {}, "'sd' must be a number or text"),
        (GRID, {"seed": None}, "seed must be a whole number"),
        (GRID, {"executor": "tcp://127.0.0.1:1"}, "get_executor"),
    ],
)
def test_mistakes_are_refused_before_anything_runs(settings, options, message):
    with pytest.raises(tmbpy.InputError, match=message):
        run(sample_mean, settings, 1, **options)


@pytest.mark.parametrize(
    ("result", "message"),
    [(None, "must return a dict"), ({"n": 6}, "a column 'n'"), ({"fit": object()}, "one is a object")],
)
def test_a_result_that_cannot_be_a_row_is_an_error(here, result, message):
    with pytest.warns(FailedReplicateWarning, match=message):
        here(lambda rng, n: result, {"n": 5}, 1)


def test_the_bar_counts_what_was_stored(here, tmp_path, capsys):
    here(sample_mean, GRID, 1, store=tmp_path / "study.sqlite")
    assert not capsys.readouterr().err
    here(sample_mean, GRID, 2, store=tmp_path / "study.sqlite", progress=True)
    shown = capsys.readouterr().err
    assert shown.index("4/8") < shown.index("8/8")


def test_performance_and_its_errors_match_the_theory():
    """2,000 replicates in each of 100 studies, whose spread is what a Monte Carlo error should estimate."""
    rng = np.random.default_rng(1)
    estimate, half = rng.normal(1.3, 0.4, 200_000), rng.uniform(0.5, 0.7, 200_000)
    results = pd.DataFrame({"estimate": estimate, "lower": estimate - half, "upper": estimate + half})
    table = performance(results.assign(study=np.arange(200_000) % 100), "study", truth=1)
    halves = np.linspace(0.5, 0.7, 1001)
    coverage = np.mean(scipy.stats.norm(0.3, 0.4).cdf(halves) - scipy.stats.norm(0.3, 0.4).cdf(-halves))
    for name, exact in {"bias": 0.3, "rmse": 0.5, "coverage": coverage, "length": 1.2}.items():
        assert table[name].mean() == pytest.approx(exact, abs=4 * table[name].sem())
        assert table[f"{name}_mcse"].mean() == pytest.approx(table[name].std(), rel=0.25)


def test_performance_counts_what_is_missing_and_refuses_to_pool_settings():
    results = pd.DataFrame({"n": [1, 1, 2, 2], "replicate": [0, 1, 0, 1], "estimate": [1, 3, 5, np.nan]})
    table = performance(results, "n", truth="n")
    assert table[["replicates", "missing", "bias"]].to_numpy().tolist() == [[2, 0, 1], [1, 1, 3]]
    with pytest.raises(tmbpy.InputError, match="mixes settings"):
        performance(results, truth=0)
    with pytest.raises(tmbpy.InputError, match="no column 'estimates'; did you mean 'estimate'"):
        performance(results, "n", truth=0, estimate="estimates")
