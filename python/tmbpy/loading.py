"""`load`."""

from tmbpy.fitting.fit import Fit
from tmbpy.fitting.saved import read_fit
from tmbpy.resources import FilePath
from tmbpy.sampling.posterior import Posterior
from tmbpy.sampling.saved import read_posterior
from tmbpy.saving import archive


def load(path: FilePath) -> Fit | Posterior:
    """Opens what `Fit.save` or `Posterior.save` wrote, without compiling or running anything.

    The file has its template, and methods that need the model, such as `refit`, compile and run that.
    """
    with archive.reading(path) as document:
        kind = document["kind"].text()
        document["kind"].require(kind in ("fit", "posterior"), '"fit" or "posterior"')
        return Fit(*read_fit(document)) if kind == "fit" else Posterior(*read_posterior(document))
