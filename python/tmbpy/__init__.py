"""Template Model Builder for Python: fit and sample C++ likelihood templates."""

from tmbpy import priors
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
