"""`sample`."""

import time
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from tmbpy.errors import ConvergenceWarning
from tmbpy.fitting.fit import Fit, inputs_of
from tmbpy.inputs import Bounds, Named
from tmbpy.model import ModelLike
from tmbpy.priors import Prior
from tmbpy.problem import Problem
from tmbpy.sampling import native, stan
from tmbpy.sampling.posterior import Posterior
from tmbpy.sampling.settings import Engine, Metric, Settings
from tmbpy.sampling.target import Target


def sample(
    model: ModelLike | Fit,
    data: Any = None,
    parameters: Named | None = None,
    *,
    random: Iterable[str] | None = None,
    map: Named | None = None,
    bounds: Bounds | None = None,
    priors: Mapping[str, Prior] | None = None,
    laplace: bool = False,
    chains: int = 4,
    draws: int = 1000,
    warmup: int | None = None,
    thin: int = 1,
    target_accept: float = 0.8,
    seed: int | None = None,
    cores: int | None = None,
    engine: Engine = "native",
    metric: Metric = "auto",
    max_depth: int = 10,
    init: Named | Sequence[Named] | None = None,
    progress: bool | None = None,
) -> Posterior:
    """Samples the posterior by NUTS: all parameters, or with `laplace` only the fixed effects.

    The first arguments are those of `fit`; a Fit may stand for them all. `priors` replace the template's or add
    to them. Each chain keeps `draws` draws, one in every `thin`. `metric="auto"` takes the metric from the mode and
    needs little warm-up, while "diag" learns a diagonal one as Stan does. `init` has start values by name, for all
    chains or for each. The draws depend on `seed` and not on `cores`. Ctrl-C returns the draws so far.
    """
    settings = Settings(laplace, chains, draws, warmup, thin, target_accept, max_depth, metric, engine, cores, progress)
    inputs = inputs_of(model, data).updated(parameters, random, map, bounds)
    if engine == "stan":
        with stan.executable():  # built before the clock starts
            pass

    began = time.perf_counter()
    target = Target(Problem(inputs, dict(priors or {})), laplace)
    for_starts, for_chains = (part.spawn(chains) for part in np.random.SeedSequence(seed).spawn(2))
    if init is None:
        starts = [target.dispersed_start(np.random.default_rng(stream)) for stream in for_starts]
    else:
        starts = target.given_starts(init, chains)
    trace = (stan if engine == "stan" else native).run(target, settings, starts, for_chains)
    if not min(trace.lengths):
        raise KeyboardInterrupt("sampling was interrupted before every chain had a draw")
    trace.check_density()

    posterior = Posterior(trace.finished(settings, time.perf_counter() - began))
    if found := posterior._quick_trouble():
        warnings.warn("; ".join(found), ConvergenceWarning, stacklevel=2)
    return posterior
