"""Simulated data for the bundled models."""

from tmbpy.simulators.gallery import beverton_holt, glmm, hidden_markov, space_time, spde_counts, stock_assessment
from tmbpy.simulators.studies import (
    eight_schools,
    fluctuating_selection,
    fluctuating_selection_var,
    multiple_outcomes,
    random_intercepts,
)

__all__ = [
    "beverton_holt",
    "eight_schools",
    "fluctuating_selection",
    "fluctuating_selection_var",
    "glmm",
    "hidden_markov",
    "multiple_outcomes",
    "random_intercepts",
    "space_time",
    "spde_counts",
    "stock_assessment",
]
