"""The names that `tmbpy` offers."""

from tmbpy import plots, priors, simulation, simulators
from tmbpy.comparison import Comparison, compare
from tmbpy.compiler.cache import CacheInfo, cache_info, clear_cache
from tmbpy.csv_files import read_csv
from tmbpy.data_files import read_data
from tmbpy.errors import (
    CompileError,
    ConvergenceWarning,
    InputError,
    LaplaceWarning,
    LoadError,
    NotCompiledError,
    StartError,
    TemplateError,
    TemplateWarning,
    TmbpyError,
    TooLargeError,
)
from tmbpy.fitting.fit import Fit, fit
from tmbpy.loading import load
from tmbpy.model import Model, compile
from tmbpy.objective import Objective
from tmbpy.r_files import read_r
from tmbpy.sampling.posterior import Posterior
from tmbpy.sampling.sample import sample
from tmbpy.values import NA_INTEGER

__all__ = [
    "NA_INTEGER",
    "CacheInfo",
    "Comparison",
    "CompileError",
    "ConvergenceWarning",
    "Fit",
    "InputError",
    "LaplaceWarning",
    "LoadError",
    "Model",
    "NotCompiledError",
    "Objective",
    "Posterior",
    "StartError",
    "TemplateError",
    "TemplateWarning",
    "TmbpyError",
    "TooLargeError",
    "cache_info",
    "clear_cache",
    "compare",
    "compile",
    "fit",
    "load",
    "plots",
    "priors",
    "read_csv",
    "read_data",
    "read_r",
    "sample",
    "simulation",
    "simulators",
]
