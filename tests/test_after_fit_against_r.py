"""What follows a fit, against stored results of R's TMB (benchmarks/race/after_fit.py --store)."""

from dataclasses import replace

import pytest

import tmbpy
from after_fit_tools import OPTIONS, difference, make, tools
from conftest import stored


@pytest.mark.parametrize("name", OPTIONS)
def test_each_tool_equals_tmbs(name):
    data, tmb = (stored("after_fit_values", f"{name}/{part}/") for part in ("data", "tmb"))
    case = replace(make(name, len(data["y"])), data=data)
    fit = tmbpy.fit(case.template, case.data, case.parameters, random=case.random)
    gaps = {key: (difference(tool.run(fit), tmb[key]), tool.tolerance) for key, tool in tools(case, tmb).items()}
    assert {key: gap for key, (gap, tolerance) in gaps.items() if not gap < tolerance} == {}
