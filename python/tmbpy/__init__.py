"""Template Model Builder for Python: fit and sample C++ likelihood templates."""

from tmbpy import plots, priors, simulation, simulators
from tmbpy.comparison import Comparison, compare
from tmbpy.errors import (
    CompileError,
    ConvergenceWarning,
    InputError,
    StartError,
    TemplateError,
    TmbpyError,
    TooLargeError,
)
from tmbpy.fitting.fit import Fit, fit
from tmbpy.model import Model, compile
from tmbpy.objective import Objective
from tmbpy.sampling.posterior import Posterior
from tmbpy.sampling.sample import sample

__all__ = [
    "Comparison",
    "CompileError",
    "ConvergenceWarning",
    "Fit",
    "InputError",
    "Model",
    "Objective",
    "Posterior",
    "StartError",
    "TemplateError",
    "TmbpyError",
    "TooLargeError",
    "compare",
    "compile",
    "fit",
    "plots",
    "priors",
    "sample",
    "simulation",
    "simulators",
]
