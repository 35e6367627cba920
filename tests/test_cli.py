"""`tmbpy new`, `fit`, `sample`, `compare` and `cache`."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tmbpy
from tmbpy.cli import main, results
from tmbpy.compiler import cache

R_FILES = Path(__file__).parent / "r_files"
Y = np.array([1.0, 2, 4, 6, 9, 8])


@pytest.fixture(scope="module")
def plain(source):
    """Group means, as TMB's users write them."""
    return source("""
        DATA_VECTOR(y); DATA_IVECTOR(g); DATA_SCALAR(sd, 1); PARAMETER_VECTOR(b);
        ADREPORT(-b); REPORT(g);
        if (isDouble<Type>::value && sd == 9) Rf_error("no report");
        return -sum(dnorm(y, b(g), sd, true));
    """)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, plain):
    """Gives the status and what went to stderr."""
    monkeypatch.chdir(tmp_path)
    Path("d.csv").write_text(pd.DataFrame({"y": Y, "g": [0, 0, 1, 1, 2, 2], "one": [1, 1, 2, 2, 3, 3]}).to_csv())

    def command(line):
        status = main(shlex.split(line.replace("PLAIN", shlex.quote(str(plain)))))
        return status, capsys.readouterr().err

    return command


def table(file):
    return pd.read_csv(file, index_col="name")


def verdict(folder):
    return json.loads(Path(folder, "result.json").read_text())


def files():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def test_the_starter_fits_and_samples_at_once_and_the_files_have_what_python_gives(run):
    assert run("new 'my é/counts'") == (0, "")
    given = "'my é/counts.cpp' 'my é/counts.csv'"
    assert run(f"fit {given}") == run(f"sample {given} --seed 5") == (0, "")

    fit = tmbpy.fit("my é/counts.cpp", pd.read_csv("my é/counts.csv"))
    pd.testing.assert_frame_equal(table("counts-fit/estimates.csv"), fit.summary(0.95), check_names=False)
    assert (verdict("counts-fit")["ok"], verdict("counts-fit")["nll"]) == (True, fit.nll)
    assert Path("counts-fit/summary.txt").read_text() == f"{fit}\n"
    assert pd.read_csv("counts-fit/levels.csv").iloc[2].tolist() == ["site", 2, "C"]
    draws = tmbpy.sample("my é/counts.cpp", "my é/counts.csv", seed=verdict("counts-sample")["seed"]).draws
    written = pd.read_csv("counts-sample/draws.csv").pivot(index=".chain", columns=".iteration", values="sd")
    np.testing.assert_allclose(written, draws["sd"], rtol=1e-12)
    assert tmbpy.load("counts-fit/fit.tmbpy").refit().nll == pytest.approx(fit.nll)
    np.testing.assert_array_equal(tmbpy.load("counts-sample/posterior.tmbpy").draws["u"], draws["u"])


def test_compare_writes_all_three_results_and_their_figures(run):
    Path("s.json").write_text(json.dumps({"y": [-30, 0, 30, 60], "se": [5] * 4}))
    status, warnings = run("compare eight_schools s.json centred=true --draws 50 --chains 2 --seed 1 --plots -o out")
    assert (status, verdict("out")["ok"], verdict("out")["fit"]["converged"]) == (3, False, True)
    assert "warning: laplace: the effective sample size" in warnings
    assert table("out/comparison.csv").loc["tau", "full NUTS mean"] == table("out/full/summary.csv").loc["tau", "mean"]
    assert len(list(Path("out").rglob("*.png"))) == 6


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("d.csv --size b=3", [1.5, 5, 8.5]),
        ("d.csv -p b=0,0,0 --map b=1,1,NA", [3.25, 3.25, 0]),
        ("d.csv -p b=7 --size b=3 --map b=[null,0,1] --bounds b=NA,6", [7, 5, 6]),
        ("d.csv g=1,1,1,1,3,3 --from-one g --size b=3 --map b=0,NA,1", [3.25, 0, 8.5]),
        ("d.csv g=d.csv:one --factor g -p b=0,0,0 --bounds b=2,", [2, 5, 8.5]),
        ("--skip-empty-rows d.csv --size b=3", [1.5, 5, 8.5]),
        ("all.json", [2, 5, 4]),
        ("all.json -p b=3,3,3", [2, 5, 3]),
        ("all.json:data -p all.json", [1.5, 5, 8.5]),
        ("y.npz g=d.csv:g -p all.json:parameters --map all.json", [1.5, 5, 4]),
    ],
)
def test_a_plain_template_gets_its_arguments_from_options_or_files(run, arguments, expected):
    data = {"y": Y.tolist(), "g": [0, 0, 1, 1, 2, 2]}
    rest = {"parameters": {"b": [4, 4, 4]}, "map": {"b": [0, 1, None]}, "bounds": {"b": [2, None]}}
    Path("all.json").write_text(json.dumps({"data": data} | rest))
    np.savez("y.npz", y=Y)
    assert run(f"fit PLAIN {arguments} -o out")[0] == 0
    np.testing.assert_allclose(table("out/estimates.csv")["estimate"][:3], expected, atol=1e-6)


def test_a_table_serves_as_a_matrix(run, regression):
    design = pd.DataFrame({"one": 1, "x": np.arange(6) / 2})
    design.to_csv("X.csv", sep=";", decimal=",")
    assert run(f"fit {shlex.quote(str(regression.source))} d.csv X=X.csv -o out")[0] == 0
    np.testing.assert_allclose(
        table("out/estimates.csv")["estimate"][:2], np.linalg.lstsq(design, Y, None)[0], rtol=1e-5
    )


def test_an_r_workspace_says_which_of_its_objects_count(run):
    line = f"fit PLAIN {shlex.quote(str(R_FILES / 'workspace.RData'))}"
    status, message = run(line)
    assert status == 1
    assert "using data, parameters and map from" in message
    assert "but not matrices and odd" in message


def test_the_codes_of_a_few_labels_are_shown_since_their_order_may_matter(run):
    Path("e.csv").write_text("y,g,unread\n1,poor,a\n2,fair,b\n3,good,a\n")
    assert run("fit PLAIN e.csv --size b=3") == (0, "tmbpy: in g, 'fair' is 0, 'good' is 1 and 'poor' is 2\n")


def test_a_template_named_without_its_extension_is_suggested(run, plain):
    assert f"did you mean '{plain}'" in run(f"fit {plain.with_suffix('')} d.csv")[1]


def test_a_prior_reaches_the_posterior(run):
    assert run("sample PLAIN d.csv --size b=3 --prior 'b=Normal(0, sd=0.5, on=\"identity\")' --seed 1 -o out")[0] == 0
    np.testing.assert_allclose(table("out/summary.csv")["mean"][:3], np.array([3, 10, 17]) / 6, atol=0.04)


def test_a_fit_that_has_not_converged_is_written_and_flagged(run):
    status, message = run("fit PLAIN d.csv --size b=4 -o out")
    assert (status, message) == (3, "tmbpy: warning: the fit did not converge: the objective ignores b[3]\n")
    assert (verdict("out")["ok"], verdict("out")["converged"]) == (False, False)


def test_a_fit_outlasts_a_failure_of_its_report(run):
    Path("l.json").write_text('{"y": [1, 5], "g": ["b", "a"]}')
    status, message = run("fit PLAIN l.json sd=9 --size b=2 -o out")
    assert (status, "no report" in message) == (3, True)
    np.testing.assert_allclose(tmbpy.load("out/fit.tmbpy").refit({"sd": 1}).estimates["b"], [5, 1])


def test_names_and_labels_stay_text_in_a_spreadsheet(run):
    Path("t.csv").write_text("y,g\n1,=cmd()\n2,@a\n")
    assert run("fit PLAIN t.csv --size b=2 -o out")[0] == 0
    assert list(pd.read_csv("out/levels.csv")["label"]) == ["'=cmd()", "'@a"]
    assert list(table("out/estimates.csv").index) == ["b[0]", "b[1]", "'-b[0]", "'-b[1]"]
    assert json.loads(Path("out/report.json").read_text()) == {"g": [0, 1]}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("new d", "d.csv exists already, so nothing is written"),
        ("new sub/", "does not end in a name"),
        ("fit eight_school d.csv", "did you mean 'eight_schools'"),
        ("fit PLAIN absent.csv", "absent.csv: No such file"),
        ("fit PLAIN d.xlsx", "cannot tell the format"),
        ("fit PLAIN d.csv", "PARAMETER_VECTOR(b) needs start values"),
        ("fit PLAIN -p b=0,0,0 d.csv", "d.csv counts as a part of --parameters"),
        ("fit PLAIN --size b=3 --from-one g d.csv", "d.csv counts as a part of --from-one"),
        ("fit PLAIN d.csv:z", "has no entry 'z'"),
        ("fit PLAIN d.csv ./d.csv", "both d.csv and ./d.csv have data['y']"),
        ("fit PLAIN d.csv g=d.csv:one --size b=3", "data['g'][4] is 3; if that entry counts from 1"),
        ("fit PLAIN d.csv --size b=3 --from-one g", "whose least value is 0"),
        ("fit PLAIN d.csv --size b=3 --factor gg", "did you mean 'g'"),
        ("fit PLAIN d.csv --size b=3 -p other=1", "does not read parameters['other']"),
        ("fit PLAIN d.csv sigma=2 --size b=3", "does not read data['sigma']"),
        ("fit PLAIN d.csv sd=0,5 --size b=3", "needs one number"),
        ("fit PLAIN d.csv sd=0 --size b=3", "cannot be evaluated at the start values"),
        ("fit PLAIN y=1,NA g=0,0 -p b=0", "data['y'][1] is missing"),
        ("fit PLAIN d.csv --size b=three", "--size takes"),
        ("fit PLAIN d.csv --size b=3 -p b=1,2", "needs one start value or none"),
        ("fit PLAIN d.csv --size b=3 -r bb", "random names 'bb'"),
        ("fit PLAIN d.csv --size b=3 --bounds b=1", "must be a pair"),
        ("fit PLAIN d.csv --size b=3 -o .", "nothing is overwritten"),
        ("fit PLAIN d.csv --size b=3 -o d.csv", "nothing is overwritten"),
        ("sample PLAIN d.csv --size b=3 --prior b=normal(0,1)", "did you mean 'Normal'"),
        ("sample PLAIN d.csv --size b=3 --prior b=Normal(0)", "Normal() missing 1 required"),
        ("sample PLAIN d.csv --size b=3 --prior b=exit()", "knows no distribution"),
        ("sample PLAIN d.csv --size b=3 --target-accept 2 -o new", "between 0 and 1"),
    ],
)
def test_a_mistake_gets_a_message_and_leaves_every_file_as_it_was(run, line, message):
    before = files()
    status, text = run(line)
    assert (status, files()) == (1, before)
    assert text.startswith("tmbpy: error: ")
    assert message in text


@pytest.mark.parametrize(("failure", "status"), [(OSError(28, "No space left"), 1), (KeyboardInterrupt(), 130)])
def test_earlier_results_outlast_later_runs(run, monkeypatch, plain, failure, status):
    assert run("fit PLAIN d.csv --size b=3")[0] == 0
    first = files()
    assert run("fit PLAIN d.csv sd=2 --size b=3")[0] == 0
    assert verdict(f"{plain.stem}-fit")["nll"] != verdict(f"{plain.stem}-fit-2")["nll"]
    both = files()
    assert both.items() > first.items()

    def fail(*_):
        raise failure

    monkeypatch.setattr(results, "_write_levels", fail)
    assert (run("fit PLAIN d.csv --size b=3")[0], files()) == (status, both)


def test_ctrl_c_keeps_a_posteriors_draws_and_stops_a_comparison(run, monkeypatch):
    def sample(*arguments, **options):
        runs.append(whole(*arguments, **options))
        runs[-1].interrupted = True
        return runs[-1]

    runs, whole = [], tmbpy.sample
    monkeypatch.setattr("tmbpy.sample", sample)
    monkeypatch.setattr("tmbpy.comparison.sample", sample)
    assert (run("sample PLAIN d.csv --size b=3 -o one")[0], verdict("one")["ok"]) == (130, False)
    assert (run("compare eight_schools y=1,5,9 se=1,1,1 -o two")[0], len(runs), Path("two").exists()) == (130, 2, False)


def test_the_cache_is_shown_and_cleared(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("TMBPY_CACHE_DIR", str(tmp_path))
    (entry := cache.entry("library", "a")).mkdir()
    (entry / "library.so").write_bytes(bytes(3_000_000))
    assert main(["cache"]) == main(["cache", "clear"]) == 0
    shown, freed, left = capsys.readouterr().out.splitlines()
    assert (f"{entry.parent} holds 3 MB" in shown, freed, "holds 0 MB" in left) == (True, "Freed 3 MB", True)
    assert not entry.exists()


def test_help_loads_no_heavy_library():
    done = subprocess.run([sys.executable, "-Ximporttime", "-m", "tmbpy", "--help"], capture_output=True, text=True)
    assert (done.returncode, "compare" in done.stdout, "argparse" in done.stderr) == (0, True, True)
    assert "numpy" not in done.stderr
