"""The manual's examples run and print what it shows, its links lead somewhere, and its references are complete.

Set TMBPY_REDRAW to replace the tutorial's pictures by those that its code draws.
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import distributed
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import tmbpy
from tmbpy import cli

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text() for path in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
}
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
NUMBER = re.compile(r"(?<![\w\[])-?\d+(?:\.\d+)?(?:e[-+]?\d+)?")


def blocks(page, language):
    return [code for kind, code in FENCE.findall(PAGES[page]) if kind == language]


def run_shell(code):
    """Installing is tested by scripts/test itself, and the studies at a smaller size in test_studies.py."""
    for line in code.splitlines():
        words = shlex.split(line, comments=True)
        if words[:2] == ["tmbpy", "study"]:
            cli.parser().parse_args(words[1:])
        elif words[0] == "tmbpy":
            assert cli.main(words[1:]) == 0, line
        elif words[0] == "pip":
            extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
            assert set(re.findall(r"\w+", " ".join(re.findall(r"\[.*?\]", line)))) <= extras.keys(), line
        elif words[0].startswith(("scripts/", ".ci/")):
            assert os.access(ROOT / words[0], os.X_OK), line
        else:
            path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
            subprocess.run(line, shell=True, check=True, env=os.environ | {"PATH": path})


def assert_shows(printed, shown):
    """The same words. Lines with timings or rounding errors may differ in numbers, and Monte Carlo results a little."""
    assert NUMBER.sub("0", printed).split() == NUMBER.sub("0", shown).split(), printed
    tolerance = {"abs": 0.02} if "NUTS" in shown or "against" in shown else {"rel": 1e-3}
    for actual, expected in zip(printed.splitlines(), shown.splitlines(), strict=True):
        if "ESS/s" not in expected:
            actual, expected = (list(map(float, NUMBER.findall(line)[:2])) for line in (actual, expected))
            assert actual == pytest.approx(expected, **tolerance), printed


def run_page(page, capsys, **names):
    """In order, in one folder and one namespace, which it returns. A `text` block is the output of the one before."""
    text = PAGES[page]
    if not any("tmbpy new counts" in code for code in blocks(page, "sh")):
        cli.main(["new", "counts"])
    names["__name__"] = "__main__"
    for block in FENCE.finditer(text):
        language, code = block.groups()
        printed = capsys.readouterr().out
        if language == "python":
            exec(compile("\n" * text.count("\n", 0, block.start(2)) + code, page, "exec"), names)
        elif language == "sh":
            run_shell(code)
        elif language == "text":
            assert_shows(printed, code)
        elif language == "r":  # the tests need no R
            assert code in (ROOT / "tests/r_files/write.R").read_text()
            shutil.copy(ROOT / "tests/r_files" / re.search(r'file = "(.*)"', code)[1], ".")
        elif language == "cpp" and "#include" in code:
            file = Path(re.findall(r"`(\w+\.cpp)`", text[: block.start()])[-1])
            assert not file.exists() or file.read_text() == code
            file.write_text(code)
        else:
            assert language in ("cpp", ""), "nothing runs such a block"
    return names


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    pyplot.close("all")


WITH_OWN_TESTS = {"README.md", "docs/tutorial.md", "docs/from-tmb.md", "docs/simulation.md"}


@pytest.mark.parametrize("page", sorted(page for page in PAGES.keys() - WITH_OWN_TESTS if FENCE.search(PAGES[page])))
def test_a_pages_examples_run_without_a_warning(page, capsys):
    run_page(page, capsys)


def test_the_readmes_example_finds_the_truth(capsys):
    names = run_page("README.md", capsys)
    assert (names["fit"].estimates["mu"], names["posterior"].draws["sd"].mean()) == pytest.approx((1, 0.5), abs=0.2)


def test_the_tutorial_draws_its_own_pictures(capsys):
    run_page("docs/tutorial.md", capsys)
    shown = re.findall(r"!\[.*\]\((.*)\)", PAGES["docs/tutorial.md"])
    assert sorted(Path(name).name for name in shown) == sorted(map(str, Path().glob("*.png")))
    for stored in (ROOT / "docs" / name for name in shown):
        if os.environ.get("TMBPY_REDRAW"):
            shutil.copy(stored.name, stored)
        assert pyplot.imread(stored).shape == pyplot.imread(stored.name).shape


def test_both_ways_from_tmb_give_the_niles_known_variances(capsys):
    """Durbin and Koopman's, for the local level model."""
    fit = run_page("docs/from-tmb.md", capsys)["fit"]
    for log_sd in (fit.estimates["log_sd"], pd.read_csv("nile-fit/estimates.csv")["estimate"][:2]):
        np.testing.assert_allclose(np.exp(2 * log_sd) * 1e4, [1469.1, 15099], rtol=1e-3)


def test_the_study_goes_on_from_its_store_on_a_cluster(capsys):
    options = {"host": "127.0.0.1", "dashboard_address": None, "n_workers": 1, "threads_per_worker": 1}
    with distributed.LocalCluster(**options) as cluster:
        results = run_page("docs/simulation.md", capsys, address=cluster.scheduler_address)["results"]
    assert (len(results), results["estimate"].notna().all()) == (4 * 4 * 2, True)


def test_the_fragments_of_templates_do_what_the_manual_says(source):
    fragments = [code for page in sorted(PAGES) for code in blocks(page, "cpp") if "#include" not in code]
    types = "".join(code for code in fragments if code.startswith("template"))
    statements = "".join(code for code in fragments if not code.startswith("template"))
    body = f"PARAMETER(mu); DATA_STRUCT(fleets, fleets_t); Type nll = fleets(1).sum();\n{statements}return nll;"
    model = tmbpy.compile(source(body, before=f"#include <TMB.hpp>\n{types}"))
    data = {"y": [1, 3], "fleets": [np.eye(2), np.ones((2, 3))]}

    fit = tmbpy.fit(model, data, map={"log_sigma": -1})
    assert fit.nll == pytest.approx(6 + 1 + np.log(2 * np.pi))
    np.testing.assert_allclose(fit.residuals("y", "keep", discrete=False).values, [-1, 1], atol=1e-6)
    assert np.exp(tmbpy.sample(model, data, seed=1).draws["log_sigma"]).mean() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", FENCE.sub("", PAGES[page])):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", FENCE.sub("", target.read_text()), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    assert page == "README.md" or f"({page})" in PAGES["README.md"]


def test_the_references_have_every_public_name_and_option():
    assert [name for name in tmbpy.__all__ if f"`{name}`" not in PAGES["docs/python.md"]] == []

    def options(parser):
        for action in parser._actions:
            yield from set(action.option_strings) - {"-h"}
            if isinstance(action, argparse._SubParsersAction):
                for inner in action.choices.values():
                    yield from options(inner)

    text = "".join(text for page, text in PAGES.items() if "command-line" in page or "studies/" in page)
    assert set(options(cli.parser())) <= set(re.findall(r"`(--?[\w-]+)", text))


def test_troubleshooting_quotes_messages_that_exist():
    files = [*ROOT.glob("python/**/*.py"), *ROOT.glob("cpp/**/*.?pp")]
    code = re.sub(r'"\s+f?"', "", "".join(file.read_text() for file in files))
    quoted = re.findall(r"^\| `(.*?)` \|", PAGES["docs/troubleshooting.md"], re.MULTILINE)
    assert len(quoted) > 30
    assert [message for message in quoted if message not in code] == []
