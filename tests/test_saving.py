"""Results survive pickling and saving, and a saved file is read without running anything in it."""

import inspect
import io
import json
import os
import pickle
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from pytest import approx  # noqa: PT013

import tmbpy
from conftest import in_new_process
from tmbpy.compiler import toolchain
from tmbpy.compiler.template import Template
from tmbpy.priors import Normal, TruncatedNormal

pytestmark = pytest.mark.filterwarnings("ignore::tmbpy.ConvergenceWarning")
STORED = Path(__file__).with_name("saved")
Y = np.array([1.0, 3, 2, 6])


def pickled(result, path=None):
    return pickle.loads(pickle.dumps(result))


def saved(result, path):
    result.save(path)
    return tmbpy.load(path)


@pytest.fixture(params=[pickled, saved])
def carry(request, tmp_path):
    return partial(request.param, path=tmp_path / "result.tmbpy")


@pytest.fixture
def forbid_templates(monkeypatch):
    """From its call on, compiling or loading a template fails the test."""

    def fail(*arguments):
        pytest.fail("a template was compiled or loaded")

    return lambda: monkeypatch.setattr(toolchain, "find", fail)


@pytest.fixture(scope="module")
def rich(template):
    return template("""
        DATA_VECTOR(y); DATA_UPDATE(y); DATA_SPARSE_MATRIX(Q); DATA_FACTOR(g); DATA_STRING(link); DATA_MATRIX(X);
        DATA_VECTOR(gaps);
        PARAMETER_MATRIX(b, 2, 2); PARAMETER_VECTOR(u, 2); RANDOM_EFFECT(u); PARAMETER(log_sd);
        vector<Type> mean = (X * b).rowwise().sum().array() + u(g);
        Type sd = exp(log_sd), missing = R_IsNA(asDouble(gaps(0))) + 2 * R_IsNA(asDouble(gaps(1)));
        ADREPORT(sd); ADREPORT(mean); REPORT(Q); REPORT(b); REPORT(sd); REPORT(missing);
        if (isDouble<Type>::value && link == "refuse") Rf_error("no reports");
        return density::GMRF(Q)(u) - sum(dnorm(y, mean, sd, true));
    """)


RICH = {
    "y": [1.0, 3, 2, 6, 4, 9],
    "Q": scipy.sparse.csr_array([[2.0, -1], [-1, 2]]),
    "g": pd.Categorical(list("ababba")),
    "link": "größe",
    "X": [[1, k] for k in range(6)],
    "gaps": np.array([tmbpy.values.NA_FROM_R, 0]),
    "unread": {"a/../b": [None, "text", pd.DataFrame({"x": [1]})]},
}
MAP = {"b": [[3, 3], [0, -1]]}


def assert_same_fit(a, b):
    for name in ("estimates", "std_errors", "par", "gradient", "cov", "nll", "aic", "df", "converged", "diagnosis"):
        np.testing.assert_equal(getattr(a, name), getattr(b, name))
    assert (str(a), a._repr_html_(), a.joint_labels) == (str(b), b._repr_html_(), b.joint_labels)
    pd.testing.assert_frame_equal(a.summary(0.9), b.summary(0.9), check_exact=True)
    for names in (None, ["u[1]", "log_sd"]):
        pd.testing.assert_frame_equal(a.covariance(names), b.covariance(names), rtol=1e-7)


def test_everything_survives_another_process_with_an_empty_cache_and_the_sources_gone(
    source, tmp_path, empty_cache, monkeypatch
):
    (home := tmp_path / "hôme").joinpath("model", "parts").mkdir(parents=True)
    for name, text in {
        "model/parts/outer.hpp": '#include "../../above.hpp"\n#define SD (A * B * C)\n',
        "above.hpp": "#define A 2\n",
        "absolute.hpp": "#define B 0.125\n",
        "searched.hpp": "#define C 4\n",
    }.items():
        (home / name).write_text(text)
    monkeypatch.setenv("CPATH", str(home))
    path = source(
        """DATA_VECTOR(y); PARAMETER(mu); PARAMETER(u); RANDOM_EFFECT(u); REPORT(u);
        return -dnorm(u, mu, Type(SD), true) - dnorm(y(0), u, Type(1), true);""",
        home / "model" / "m.cpp",
        f'#include "parts/outer.hpp"\n#include "{home}/absolute.hpp"\n#include <searched.hpp>\n',
    )
    model, data = tmbpy.compile(path), {"y": 1}
    fit, comparison = tmbpy.fit(model, data), tmbpy.compare(model, data, draws=100, seed=1)
    results = [model, tmbpy.Objective(model, data), fit, comparison.laplace, comparison, fit.profile("mu")]
    (there := tmp_path / "there").mkdir()
    (there / "all.pickle").write_bytes(pickle.dumps(results))
    fit.save(there / "fit.tmbpy")
    shutil.rmtree(home / "model")
    for header in home.iterdir():
        header.write_text("#error edited\n")
    tmbpy.clear_cache()

    program = """if True:
        import json, pickle, tmbpy
        model, objective, fit, posterior, comparison, profile = pickle.load(open("all.pickle", "rb"))
        loaded = tmbpy.load("fit.tmbpy")
        print(json.dumps([
            [tmbpy.Objective(each, {"y": 1}).fn([0]) for each in (model, loaded.model)] + [objective.fn([0])],
            [fit.estimates["mu"], fit.report["u"], fit.refit({"y": 5}).par[0], loaded.refit({"y": 7}).par[0]],
            profile.interval(0.9999), posterior.reports()["u"].tolist(), str(comparison),
        ]))
        try:
            tmbpy.Objective(model, {"y": []})
        except tmbpy.TemplateError as error:
            print(error)"""
    printed, *error = in_new_process(program, cwd=there).splitlines()
    values, estimates, interval, draws, table = json.loads(printed)
    assert values == approx([1.515512123484645] * 3, rel=1e-10)
    assert estimates == approx([1, 1, 5, 7])
    assert interval == approx(1 + 2**0.5 * 3.890591886 * np.array([-1, 1]), rel=1e-4)
    assert (draws, table) == (comparison.laplace.draws["u"].tolist(), str(comparison))
    assert "m.cpp:7: index 0 is out of range" in error[0]
    assert error[1].strip().startswith("return -dnorm(u, mu")


@pytest.mark.parametrize(
    "options",
    [{}, {"reml": ["b"]}, {"profile": ["b"]}, {"quadrature": 3}, {"bounds": {"log_sd": (1, None)}}, {"random": []}],
    ids=str,
)
@pytest.mark.parametrize("updated", [False, True])
def test_a_fit_comes_back_whole_and_can_go_on(rich, carry, options, updated):
    fit = tmbpy.fit(rich, RICH, map=MAP, **options)
    fit = fit.refit({"y": [2, 1, 4, 5, 9, 7]}) if updated else fit
    back = carry(fit)
    assert_same_fit(back, fit)
    assert (back.report["Q"] != RICH["Q"]).nnz == 0
    np.testing.assert_equal(back.report | {"Q": 0}, fit.report | {"Q": 0, "missing": 1})
    assert isinstance(back.report["sd"], float)
    other = {"y": [0, 2, 1, 7, 4, 5]}
    assert back.refit(other).par == approx(fit.refit(other).par, abs=1e-5)
    assert back.profile("sd").interval() == approx(fit.profile("sd").interval(), rel=1e-4)
    assert back.draws(3, seed=1)["mean"] == approx(fit.draws(3, seed=1)["mean"])
    assert back.joint_precision.toarray() == approx(fit.joint_precision.toarray(), rel=1e-5, abs=1e-7)
    assert back.bias_corrected["mean"] == approx(fit.bias_corrected["mean"])


@pytest.mark.parametrize("laplace", [False, True])
def test_a_posterior_comes_back_whole_and_can_go_on(two_levels, carry, laplace):
    priors = {"mu": TruncatedNormal(0, 2, lower=-1)}
    posterior = tmbpy.sample(two_levels, {"y": Y}, priors=priors, laplace=laplace, draws=np.int64(30), seed=1)
    back = carry(posterior)
    for name in ("draws", "sample_stats", "weights", "pareto_k", "efficiency", "trouble", "laplace", "interrupted"):
        np.testing.assert_equal(getattr(back, name), getattr(posterior, name))
    assert str(back) == str(posterior)
    np.testing.assert_equal(back.simulate(seed=2), posterior.simulate(seed=2))
    curves = [[line.get_xydata() for line in each.plot_priors().axes[0].lines] for each in (back, posterior)]
    np.testing.assert_equal(*curves)


def test_the_other_results_can_be_pickled(two_levels, rich):
    fit = tmbpy.fit(two_levels, {"y": Y})
    objective = tmbpy.Objective(rich, RICH)
    objective.update({"y": np.arange(6)})
    checks = fit.bootstrap(5, seed=1), fit.check_laplace(), fit.check_consistency(10), fit.bias_corrected
    for result in (*checks, fit.profile("total"), objective.explain(), tmbpy.CompileError("message", "output")):
        assert repr(pickled(result)) == repr(result)
    assert pickled(objective).gr() == approx(objective.gr())


def test_a_pickle_of_another_release_is_refused(two_levels, monkeypatch):
    content = pickle.dumps(tmbpy.fit(two_levels, {"y": 1}))
    monkeypatch.setattr(tmbpy.resources, "VERSION", "99.0")
    with pytest.raises(tmbpy.LoadError, match=r"pickled by tmbpy .* cannot be opened by 99\.0"):
        pickle.loads(content)


def test_a_study_can_send_a_fit_to_its_workers_and_notices_another(two_levels, tmp_path):
    def task(rng, y, fit):
        return {"mu": fit.refit({"y": [y]}).par[0]}

    study = partial(tmbpy.simulation.run, settings={"y": [2, 5]}, replicates=1, store=tmp_path / "store", workers=1)
    for _ in range(2):
        assert list(study(partial(task, fit=tmbpy.fit(two_levels, {"y": 1})))["mu"]) == approx([2, 5])
    with pytest.raises(tmbpy.InputError, match="fit has changed"):
        study(partial(task, fit=tmbpy.fit(two_levels, {"y": 3})))


def test_reading_a_loaded_result_never_compiles(rich, tmp_path, forbid_templates, monkeypatch):
    fit, smaller = tmbpy.fit(rich, RICH, map=MAP), tmbpy.fit(rich, RICH, map={"b": -1})
    precision, corrected = smaller.joint_precision, smaller.bias_corrected["mean"]
    posterior = tmbpy.sample(fit, priors={"b": Normal(0, 1)}, draws=30, seed=1)
    for name, result in {"fit": fit, "smaller": smaller, "posterior": posterior}.items():
        result.save(tmp_path / name)
    forbid_templates()
    loaded = {name: tmbpy.load(tmp_path / name) for name in ("fit", "smaller", "posterior")}
    for result in loaded.values():
        for each in (result, pickled(result), saved(result, tmp_path / "again"), result.model):
            assert repr(inspect.getmembers(each))
    assert_same_fit(loaded["fit"], fit)
    assert loaded["fit"].likelihood_ratio(loaded["smaller"]) == fit.likelihood_ratio(smaller)
    assert (loaded["smaller"].joint_precision != precision).nnz == 0
    assert list(loaded["smaller"].bias_corrected["mean"]) == list(corrected)
    assert loaded["posterior"].to_arviz()["posterior"]["b"].shape == (4, 30, 2, 2)
    for figure in (loaded["fit"].plot(), loaded["posterior"].plot_trace(), loaded["posterior"].plot_pairs()):
        assert figure.axes
    for read in (lambda: loaded["fit"].joint_precision, lambda: pickled(loaded["fit"]).bias_corrected["sd"]):
        with pytest.raises(tmbpy.NotCompiledError, match=r"tmbpy.compile\(fit.model\)"):
            read()
    monkeypatch.undo()
    tmbpy.compile(loaded["fit"].model)
    assert loaded["fit"].joint_precision.shape == (5, 5)


def test_a_failed_fit_and_a_failed_report_are_saved_as_they_are(rich, tmp_path):
    fit = tmbpy.fit(rich, RICH | {"link": "refuse"})
    back = saved(fit, tmp_path / "fit")
    assert not back.converged
    assert_same_fit(back, fit)
    with pytest.raises(tmbpy.TemplateError, match="no reports"):
        back.report  # noqa: B018


def test_threads_can_share_a_fit_and_a_profile(two_levels, carry):
    y = np.random.default_rng(1).normal(size=1000)
    original = tmbpy.fit(two_levels, {"y": y})

    def work(fit, profile, k):
        found = fit.covariance(["u[0]", "total"]).to_numpy(), fit.draws(2, seed=k)["u"], fit.refit({"y": y + k}).par
        return np.concatenate([np.ravel(each) for each in (*found, fit.simulate(k)["y"], profile.interval(1 - 0.1**k))])

    expected = [work(original, original.profile("total"), k) for k in range(1, 9)]
    for fit in (original, carry(original)):
        with ThreadPoolExecutor(8) as pool:
            found = list(pool.map(partial(work, fit, original.profile("total")), range(1, 9)))
        np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-6)


def test_files_of_version_1_still_open(forbid_templates, monkeypatch):
    """They are never written again. The model is u ~ N(mu, 1) and y ~ N(u, 1), with the prior mu ~ N(0, 1)."""
    forbid_templates()
    fit, posterior = tmbpy.load(STORED / "fit-1.tmbpy"), tmbpy.load(STORED / "posterior-1.tmbpy")
    assert fit.converged
    assert (fit.nll, fit.cov[0, 0], fit.report["mu"]) == approx((2 * np.log(4 * np.pi) + 3.5, 0.5, 3))
    assert (fit.estimates["u"], fit.std_errors["u"]) == (approx((Y + 3) / 2), approx([0.625**0.5] * 4))
    assert fit.covariance().loc["total", "total"] == approx(4)
    assert posterior.draws["u"].shape == (2, 50, 4)
    row = posterior.summary().loc["mu"]
    assert (row["mean"], posterior.weights) == (approx(2, abs=4 * row["mcse_mean"]), approx(np.full((2, 50), 0.01)))
    monkeypatch.undo()
    assert fit.profile("mu").interval() == approx(3 + 0.5**0.5 * np.array([-1.959964, 1.959964]), rel=1e-4)
    np.testing.assert_equal(posterior.reports()["mu"], posterior.draws["mu"])


def test_the_format_can_be_read_as_documented(two_levels, tmp_path):
    tmbpy.fit(two_levels, {"y": Y}).save(tmp_path / "fit")
    with zipfile.ZipFile(tmp_path / "fit") as archive:
        document = json.loads(archive.read("tmbpy.json"), parse_constant=pytest.fail)
        assert archive.read(document["template"]["text"]) == two_levels.source.read_bytes()
        assert np.load(archive.open(document["estimates"]), allow_pickle=False)[:2] == approx([3, 2])
    assert str(two_levels.source.parent) not in str(document)
    manual = (Path(__file__).parents[1] / "docs" / "saving.md").read_text()
    assert [key for key in document if f"`{key}`" not in manual] == []


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    fit, path = tmbpy.load(STORED / "fit-1.tmbpy"), tmp_path / "fit"
    path.write_text("old")
    with pytest.raises(FileNotFoundError, match="nowhere/fit"):
        fit.save(tmp_path / "nowhere" / "fit")
    with pytest.raises(tmbpy.InputError, match="is a folder"):
        fit.save(tmp_path)
    for error in (OSError(28, "No space left on device"), KeyboardInterrupt()):

        def fail(descriptor, error=error):
            raise error

        monkeypatch.setattr(os, "fsync", fail)
        with pytest.raises(type(error)):
            fit.save(path)
        assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("fit", "old")]


def altered(path, change, original="fit-1.tmbpy", compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(STORED / original) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(document := json.loads(members["tmbpy.json"]), members)
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in (members | {"tmbpy.json": json.dumps(document)}).items():
            archive.writestr(name, content)
    return path


def with_header(descr, shape):
    np.lib.format.write_array_header_1_0(
        stream := io.BytesIO(), {"descr": descr, "shape": shape, "fortran_order": False}
    )
    return lambda document, members: members.update({document["par"]: stream.getvalue() + bytes(8)})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda document, _: document.update(version=2), "version 2 of the format.*upgrade tmbpy"),
        (lambda document, _: document.update(format="other"), "not a file that tmbpy saved"),
        (lambda document, _: document.update(nll="3"), "/nll should be a number"),
        (lambda document, _: document.update(gradient=document["par"]), "named twice"),
        (lambda document, members: members.pop(document["cov"]), "cov.npy' is missing"),
        (lambda document, _: document["quantities"][-1].update(shape=[10**9] * 3), "/estimates should be of shape"),
        (lambda document, _: document["template"].update(name="../m.cpp"), "without a folder"),
        (with_header("<f8", (10**12,)), "as long as it claims"),
        (with_header("|O", (1,)), "should be an array of float"),
    ],
)
def test_a_file_that_is_not_as_it_should_be_is_refused(tmp_path, change, message):
    with pytest.raises(tmbpy.LoadError, match=message):
        tmbpy.load(altered(tmp_path / "fit", change))


def test_other_files_and_compressed_ones_are_refused(tmp_path):
    np.savez(tmp_path / "arrays.npz", a=1)
    (tmp_path / "pickle").write_bytes(pickle.dumps(1))
    (tmp_path / "empty").touch()
    for file in tmp_path.iterdir():
        with pytest.raises(tmbpy.LoadError, match="not a file that tmbpy saved"):
            tmbpy.load(file)
    with pytest.raises(tmbpy.LoadError, match="is compressed"):
        tmbpy.load(altered(tmp_path / "small", lambda *_: None, compression=zipfile.ZIP_DEFLATED))


@pytest.mark.parametrize("name", ["fit-1.tmbpy", "posterior-1.tmbpy"])
def test_damage_is_refused_or_harmless(tmp_path, name):
    whole, expected, rng = (STORED / name).read_bytes(), tmbpy.load(STORED / name).summary(), np.random.default_rng(1)
    refused = 0
    for place in rng.integers(len(whole), size=100):
        for content in (whole[:place], whole[:place] + bytes([whole[place] ^ 0x81]) + whole[place + 1 :]):
            (tmp_path / name).write_bytes(content)
            try:
                pd.testing.assert_frame_equal(tmbpy.load(tmp_path / name).summary(), expected, check_exact=True)
            except tmbpy.LoadError:
                refused += 1
    assert refused > 150


def test_a_template_that_no_longer_gives_the_saved_results_is_refused(tmp_path):
    for change, message in [
        (lambda document, _: document.update(nll=9), "saved with an nll of 9.0, but its template now gives 8.56"),
        (lambda document, _: document["inputs"].update(random=[]), "does not have the parameters"),
    ]:
        with pytest.raises(tmbpy.LoadError, match=message):
            tmbpy.load(altered(tmp_path / "fit", change)).profile("mu")


def test_a_saved_header_is_unpacked_only_inside_the_scratch_folder(tmp_path):
    names = ["../../../up.hpp", "a/../../b/../../../c.hpp", str(tmp_path / "absolute.hpp"), "/../../root.hpp"]
    Template(Path("m.cpp"), b"", dict.fromkeys(names, b"")).unpack(tmp_path / "a" / "b")
    assert len(list(tmp_path.rglob("*.hpp"))) == len(list((tmp_path / "a" / "b").rglob("*.hpp"))) == 4
