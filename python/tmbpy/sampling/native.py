"""Runs the core's chains in threads."""

import contextlib
import math
from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait

import numpy as np

from tmbpy import _core
from tmbpy.arrays import Array
from tmbpy.sampling.settings import STAN_WARMUP, Settings
from tmbpy.sampling.target import Target
from tmbpy.sampling.trace import Trace
from tmbpy.seeds import chain_seed

_WHITENED_WARMUP = 200
_STRAY_DIVERGENCES = 2
# Chains take turns this long, so that they are about level whenever the user interrupts.
_TURN_SECONDS = 0.05


def run(target: Target, settings: Settings, starts: Sequence[Array], seeds: Sequence[np.random.SeedSequence]) -> Trace:
    """Until the chains end or the user interrupts. If they keep diverging, they begin again under a better map."""
    *cheaper, last = target.whitenings if target.whitenings and settings.metric == "auto" else [None]
    for whitening in cheaper:
        trace = _attempt(target, settings, starts, seeds, whitening, _STRAY_DIVERGENCES)
        if trace.divergences <= _STRAY_DIVERGENCES:
            return trace
    return _attempt(target, settings, starts, seeds, last, math.inf)


def _attempt(
    target: Target,
    settings: Settings,
    starts: Sequence[Array],
    seeds: Sequence[np.random.SeedSequence],
    whitening: _core.Whitening | None,
    most_divergences: float,
) -> Trace:
    trace = Trace(target, settings.draws, seeds)
    options = _core.ChainOptions(
        warmup=(_WHITENED_WARMUP if whitening else STAN_WARMUP) if settings.warmup is None else settings.warmup,
        draws=settings.draws,
        thin=settings.thin,
        max_depth=settings.max_depth,
        target_acceptance=settings.target_accept,
        trusts_whitening=whitening is not None,
        longest_warmup=STAN_WARMUP if settings.warmup is None else 0,
    )
    chains = [
        _core.Chain(target.objective, whitening or _core.Whitening(), start, options, chain_seed(seed))
        for start, seed in zip(starts, seeds, strict=True)
    ]
    waiting = deque(range(len(chains)))

    def work() -> None:
        while trace.divergences <= most_divergences:
            try:
                number = waiting.popleft()
            except IndexError:
                return
            trace.extend(number, *chains[number].advance(_TURN_SECONDS))
            if not chains[number].finished:
                waiting.append(number)

    workers: list[Future[None]] = []
    with ThreadPoolExecutor(settings.workers, "tmbpy-chain") as pool:
        try:
            with contextlib.suppress(KeyboardInterrupt):
                workers += (pool.submit(work) for _ in range(settings.workers))
                _watch(workers, chains, settings, trace)
        finally:
            for chain in chains:
                chain.stop()
    for worker in workers:
        worker.result()
    trace.warmup = max(chain.warmup for chain in chains)
    return trace


def _watch(workers: Sequence[Future[None]], chains: Sequence[_core.Chain], settings: Settings, trace: Trace) -> None:
    """Returns when all have finished or one has failed."""

    def running() -> bool:
        done, pending = wait(workers, timeout=0.1, return_when=FIRST_EXCEPTION)
        return bool(pending) and not any(worker.exception() for worker in done)

    if not settings.shows_progress:
        while running():
            pass
        return
    from tqdm import tqdm

    with tqdm(
        desc=f"NUTS, {len(chains)} chains", unit=" iterations", delay=0.3 if settings.progress is None else 0
    ) as bar:
        going = True
        while going:
            going = running()
            bar.total = sum(chain.warmup + settings.draws * settings.thin for chain in chains)
            bar.set_postfix(divergences=trace.divergences, refresh=False)
            bar.update(sum(chain.iteration for chain in chains) - bar.n)
