"""Writes tests/tmb_values.npz: small inputs for each case of the race, with what R's TMB computes for them."""

import numpy as np
from scipy.sparse import issparse

from cases import SIMULATORS, make
from race import HERE, run_tmb

SCALES = {"schools": 1, "selection": 0.2, "selection_var": 0.4, "cohort": 0.3, "crossed": 0.05, "spline": 0.1}

arrays = {}
for name in SIMULATORS:
    case = make(name, seed=1, scale=SCALES.get(name, 0.1))
    result = run_tmb(case)
    dense = {key: value.toarray() if issparse(value) else value for key, value in case.data.items()}
    parts = {"data": dense, "parameters": case.parameters, "tmb": result["values"]}
    parts["names"] = {"random": np.array(case.random, str), "derived": np.array(result["derived"] or [], str)}
    arrays |= {f"{name}/{part}/{key}": value for part, values in parts.items() for key, value in values.items()}
np.savez_compressed(HERE.parents[1] / "tests" / "tmb_values.npz", **arrays)
