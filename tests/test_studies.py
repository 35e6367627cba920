import ast
import html
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import distributed
import numpy as np
import pandas as pd
import pytest

import tmbpy
from conftest import in_new_process
from exact_posteriors import reference
from tmbpy.cli import main
from tmbpy.studies import claims, fluctuating_selection, variance_priors
from tmbpy.studies.fluctuating_selection import Broods
from tmbpy.studies.variance_priors import reference as exact_values
from tmbpy.studies.variance_priors import tasks

STUDIES = Path(claims.__file__).parent
CLEAN = "year,laying_date,fledglings\n1955,12.5,3\n1956,-2,0\n1958,30,7\n"


def test_the_fourteen_priors_are_those_of_the_exact_posteriors():
    for row in reference("variance_priors_schools_exact").to_dict("records"):
        prior = tasks.priors(2)[row["prior"]]
        stated = (prior.shape, "exp_square") if row["family"] == "IG" else (prior.df, "exp")
        assert stated == (row["a_or_nu"], prior.on)
        assert prior.scale == pytest.approx(row["b_or_s"], rel=1e-5)


@pytest.mark.parametrize("tau", [0.1, 10])
def test_reml_equals_the_analysis_of_variance(tau):
    estimates = []
    for seed in range(12):
        rows = tasks.simulate(np.random.default_rng(seed), 2, 10, tau)
        y, x = rows["y"].to_numpy().reshape(10, 4), rows["x"].to_numpy()[:4]
        within = y - y.mean(axis=1, keepdims=True) - x * (y @ x).mean() / (x @ x)
        expected = max(y.mean(axis=1).var(ddof=1) - (within**2).sum() / 29 / 4, 0) ** 0.5
        estimates.append(tasks.reml(np.random.default_rng(seed), 2, 10, tau)["estimate"])
        assert estimates[-1] == pytest.approx(expected, rel=1e-4)
    assert (0 in estimates) == (tau == 0.1)


def test_the_comparison_with_the_exact_values_passes_a_right_study_and_fails_a_wrong_one():
    rng, sampler = np.random.default_rng(1), {"laplace": True, "chains": 2, "draws": 250}
    fits = [tasks.posteriors(rng, 1, 8, 10, sampler=sampler, chosen=[7])[0] for _ in range(60)]
    rows = pd.DataFrame(fits).assign(model=1, n=8, tau=10.0)
    assert not exact_values.is_miss(exact_values.against_exact(rows)).any()
    assert exact_values.is_miss(exact_values.against_exact(rows.assign(prior=1))).all()
    rows.loc[0, ["estimate", "estimate_mcmc_error", "upper", "length_mcmc_error"]] = 1e9  # a chain that ran away
    assert exact_values.is_miss(exact_values.against_exact(rows)).sum() == 3


def test_a_verdict_allows_for_monte_carlo_error():
    noise = np.random.default_rng(1).normal(size=(2, 100))
    noise -= noise.mean(axis=1, keepdims=True)

    def verdict(shift, size=100, pair=1, **options):
        larger, smaller = claims.resampled(noise[0, :size] + shift), claims.resampled(noise[pair, :size])
        return claims.claim("", claims.above("", larger, smaller), **options).verdict

    assert [verdict(shift) for shift in (1, 0.05, -1)] == ["reproduced", "untestable", "not reproduced"]
    assert verdict(0.05, pair=0) == "reproduced"
    assert verdict(9, size=3) == verdict(1, obstacle="no data") == "untestable"
    assert [claims.as_often("", np.arange(100) < count, 28).holds for count in (20, 5)] == [True, False]
    assert [claims.within("", claims.resampled(noise[0]), low, 2).holds for low in (0.2, 0.6)] == [True, False]


def test_the_studies_use_only_the_public_interface():
    public = {f"tmbpy.{name}" for name in tmbpy.__all__}
    for file in STUDIES.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom) and not node.level:
                used = [f"{node.module}.{name.name}" for name in node.names]
            else:
                used = [ast.unparse(node)] if isinstance(node, ast.Attribute | ast.alias) else []
            for name in (name for name in used if name.startswith("tmbpy.")):
                assert ".".join(name.split(".")[:2]) in public, (file, name)
                assert "._" not in name, (file, name)


def test_a_copy_of_the_studies_runs_under_another_name(tmp_path):
    shutil.copytree(STUDIES, tmp_path / "mine")
    script = "import sys, mine.variance_priors, mine.fluctuating_selection as f; f.Broods.read(); print(*sys.modules)"
    assert "tmbpy.studies" not in in_new_process(script, cwd=tmp_path)


def test_the_variance_priors_command_runs_on_a_dask_cluster_with_an_empty_cache(tmp_path, monkeypatch, capsys):
    tiny = variance_priors.Size(draws=(20, 20, 20), shortcuts={"chains": 2, "warmup": 20, "max_depth": 4})
    monkeypatch.setattr(variance_priors, "QUICK", tiny)
    cache, out = tmp_path / "cache", tmp_path / "out"
    options = {"host": "127.0.0.1", "dashboard_address": None, "env": {"TMBPY_CACHE_DIR": str(cache)}}
    command = ["study", "variance-priors", "--quick", "--replicates", "2", "1", "1", "--out", str(out)]
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        assert main([*command, "--scheduler", cluster.scheduler_address]) == 0
    assert len(list(cache.rglob("*.json"))) == 3, "each model is compiled once, by the workers"

    fits = pd.read_csv(out / "fits.csv")
    sampler = {**variance_priors.study.SAMPLERS[1], "draws": 20, **tiny.shortcuts}
    local = tmbpy.simulation.run(partial(tasks.posteriors, sampler=sampler), tasks.SCENARIOS[1], 2, workers=1)
    np.testing.assert_allclose(fits["estimate"][fits["model"] == 1], local["estimate"], rtol=1e-12)

    rows = {"1": 42, "2": 42, "3": 42, "4": 42, "5": 56, "6": 56, "S7": 6, "S8": 42, "S9": 42}
    assert {number: len(pd.read_csv(out / f"table{number}.csv")) for number in rows} == rows
    assert len(pd.read_csv(out / "against_exact.csv")) == 4 * 14 * 13
    page = (out / "report.html").read_text()
    assert page.count("<img") == len(list(out.glob("figure*.png"))) == 8
    assert "untestable" in capsys.readouterr().out

    assert main([*command, "--seed", "1"]) == 1
    assert "seed was 0 and is now 1" in capsys.readouterr().err


def test_the_fluctuating_selection_command_takes_a_users_file(tmp_path, monkeypatch):
    tiny = replace(fluctuating_selection.QUICK, shortcuts={"chains": 1, "warmup": 20, "draws": 20, "max_depth": 4})
    monkeypatch.setattr(fluctuating_selection, "QUICK", tiny)
    # The pair plots have their own test, and most of the cost.
    monkeypatch.setattr(tmbpy.plots, "overlaid_pairs", lambda full, laplace: fluctuating_selection.figures.Figure())
    broods = tmbpy.simulators.fluctuating_selection_var(30, 15, sigma=(0.3, 15, 0), seed=1)
    file, out = tmp_path / "<b>broods.csv", tmp_path / "out"
    broods.to_csv(file, sep=";", index=False, encoding="utf-8-sig")
    command = ["study", "fluctuating-selection", "--quick", "--replicates", "1", "--workers", "1"]
    assert main([*command, "--data", str(file), "--out", str(out)]) == 0

    fit, table = tmbpy.fit("fluctuating_selection_var", broods), pd.read_csv(out / "table2.csv", index_col=0)
    assert table.loc["rho", "MLE"] == pytest.approx(fit.estimates["rho"])
    ranking = pd.read_csv(out / "selection.csv").set_index(["varying", "autocorrelated", "correlated"])
    assert ranking["aic"]["alpha theta", True, True] == pytest.approx(fit.aic)
    assert ranking["parameters"]["alpha theta", False, False] == 5
    rows = {"1": 24, "S1": 24, "S2": 24, "2": 9, "3": 8}
    assert {number: len(pd.read_csv(out / f"table{number}.csv")) for number in rows} == rows
    page = (out / "report.html").read_text()
    assert page.count("<img") == len(list(out.glob("figure*.png"))) == 14
    assert html.escape(str(file)) in page
    assert "<b>broods" not in page
    assert "stand-in" not in page


def test_the_stand_in_says_that_it_is_one():
    assert "SIMULATED" in Broods.read().description


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace("\n", "\n;;\n\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        'Great tits\nnote,"Fledglings", Laying date,YEAR\n"a, b",3,12.5,1955\n,0,-2,1956\n,7.0,3e1,1958',
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, text):
    (tmp_path / "broods.csv").write_bytes(text.encode())
    expected = [[1955, 12.5, 3], [1956, -2, 0], [1958, 30, 7]]
    assert Broods.read(tmp_path / "broods.csv").table.to_numpy().tolist() == expected


def test_broods_with_no_fledglings_can_be_left_out():
    kept, whole = Broods.read(drop_zeros=True).table, Broods.read().table
    assert len(kept) == (whole["fledglings"] > 0).sum() < len(whole)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.replace("fledglings", "chicks").encode(), "needs a header with"),
        (CLEAN.replace(",", ";").replace("12.5", "1,250").encode(), "laying_date is '1,250'"),
        (CLEAN.replace(".", ",").encode(), "has 4 cells, but the header has 3"),
        (CLEAN.replace("-2", "1956-04-02").encode(), "on line 3 of"),
        (CLEAN.replace(",7", ",").encode(), "fledglings is missing"),
        (CLEAN.replace(",7", ',"7').encode(), "stray quotation mark"),
        (CLEAN.replace("1958", "19588").encode(), "jumps from 1956 to 19588"),
        (CLEAN.replace("1958", "1956").encode(), "from 2 years"),
    ],
)
def test_a_bad_file_gets_a_message_before_anything_runs(tmp_path, capsys, content, message):
    (file := tmp_path / "broods.csv").write_bytes(content)
    assert main(["study", "fluctuating-selection", "--data", str(file), "--out", str(tmp_path / "out")]) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["variance-priors", "--replicates", "1", "2"], "one for each of the three models"),
        (["variance-priors", "--out", "notes.txt"], "is a file"),
        (["variance-priors", "--out", "."], "has other files"),
        (["variance-priors", "--scheduler", "nonsense://127.0.0.1"], "no Dask scheduler answers"),
        (["fluctuating-selection", "--data", "absent.csv"], "absent.csv"),
    ],
)
def test_a_mistake_on_the_command_line_gets_a_message(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    Path("notes.txt").touch()
    assert main(["study", *arguments]) == 1
    assert message in capsys.readouterr().err


def test_the_module_runs_as_a_command():
    arguments = [sys.executable, "-m", "tmbpy", "study", "variance-priors", "--replicates", "0"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert "--replicates: must be a whole number of at least 1, but is '0'" in done.stderr
