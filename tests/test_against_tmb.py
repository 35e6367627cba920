"""The race's templates at small sizes, against stored results of R's TMB (benchmarks/race/store_tmb_values.py)."""

from pathlib import Path

import numpy as np
import pytest

import tmbpy
from conftest import stored

HERE = Path(__file__).parent
TEMPLATES = sorted((HERE.parent / "benchmarks" / "race" / "templates").glob("*.cpp"))


@pytest.mark.parametrize("path", TEMPLATES, ids=lambda path: path.stem)
def test_fits_equal_tmbs(path, instruction_set):
    data, start, tmb, names = (
        stored("tmb_values", f"{path.stem}/{part}/") for part in ("data", "parameters", "tmb", "names")
    )
    random = list(names["random"])
    fit = tmbpy.fit(path, data, start, random=random)
    assert fit.nll == pytest.approx(tmb["nll"][0], abs=1e-5)
    groups = {"se": [name for name in start if name not in random], "random_se": random, "derived_se": names["derived"]}
    for key, group in groups.items():
        errors = np.concatenate([[], *(np.ravel(fit.std_errors[name], "F") for name in group)])
        np.testing.assert_allclose(errors, tmb[key], rtol=2e-3, err_msg=key)

    point = tmb["par"] - 0.5 * tmb["se"] * np.cos(np.arange(len(tmb["se"])) + 2)
    laplace = tmbpy.Objective(path, data, fit.estimates, random=random)
    np.testing.assert_allclose([laplace.fn(point), *laplace.gr(point)], tmb["marginal"], rtol=1e-7, atol=1e-6)
    np.testing.assert_allclose(
        tmbpy.Objective(path, data, start).gr(tmb["mode"] + 1e-3), tmb["joint"], rtol=1e-8, atol=1e-8
    )
