import re
from pathlib import Path

import pytest


def test_the_readmes_example_runs_and_finds_the_truth(tmp_path, monkeypatch, capsys):
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", (Path(__file__).parents[1] / "README.md").read_text(), re.DOTALL))
    monkeypatch.chdir(tmp_path)
    Path("counts.cpp").write_text(blocks["cpp"])
    exec(blocks["python"], names := {})
    assert capsys.readouterr().out.startswith("Laplace fit: converged")
    assert (names["fit"].estimates["mu"], names["posterior"].draws["sd"].mean()) == pytest.approx((1, 0.5), abs=0.2)
