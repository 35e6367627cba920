"""Work that is repeated, as in a simulation study, leaves nothing behind."""

import contextlib
import ctypes
import gc
import sys
import warnings
import weakref

import numpy as np
import pytest

import tmbpy

RNG = np.random.default_rng(1)
SLACK = 10_000  # bytes in a round, since malloc and NumPy keep some freed blocks


class Mallinfo(ctypes.Structure):
    _fields_ = [(name, ctypes.c_size_t) for name in "a b c d mapped e f in_use g h".split()]  # noqa: SIM905


def held():
    """The bytes that malloc has given out, and the fewest that Python's own small blocks can hold."""
    # Python's cache of attributes keeps thousands of the names that were looked up.
    (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
    gc.collect()
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = Mallinfo
    heap = mallinfo()
    return heap.in_use + heap.mapped + 16 * sys.getallocatedblocks()


def growth(work, calls):
    """The least in any round of calls. Caches fill up and tables double, but a leak grows in every round."""
    levels = []
    for _ in range(5):
        for _ in range(calls):
            work()
        levels.append(held())
    return np.diff(levels).min()


def groups():
    return {"y": RNG.normal(size=25)}


def line():
    x = np.c_[np.ones(30), RNG.normal(size=30)]
    return {"X": x, "y": RNG.normal(x @ [1, 2])}


def refused(model):
    with contextlib.suppress(tmbpy.InputError):
        tmbpy.fit(model, {"Y": [1.0]})


WORK = {
    "fixed effects": (60, lambda mixed, plain: repr(tmbpy.fit(plain, line()))),
    "random effects": (60, lambda mixed, plain: repr(tmbpy.fit(mixed, groups()))),
    "simulation": (100, lambda mixed, plain: tmbpy.Objective(mixed, groups()).simulate(seed=1)),
    "sampling": (25, lambda mixed, plain: tmbpy.sample(mixed, groups(), draws=20, warmup=20, chains=2, cores=1)),
    "compiling": (200, lambda mixed, plain: tmbpy.compile(mixed.source)),
    "mistakes": (100, lambda mixed, plain: refused(mixed)),
}
needs_glibc = pytest.mark.skipif(not hasattr(ctypes.CDLL(None), "mallinfo2"), reason="needs glibc 2.33")


@needs_glibc
@pytest.mark.parametrize("name", WORK)
def test_repeated_work_holds_no_more_memory(two_levels, regression, name):
    calls, work = WORK[name]
    with warnings.catch_warnings(action="ignore", category=tmbpy.ConvergenceWarning):
        assert growth(lambda: work(two_levels, regression), calls) < SLACK


@needs_glibc
def test_a_small_leak_in_a_template_would_be_seen(template):
    model = template("PARAMETER(a); static double* volatile kept; kept = new double[16]; return a * a;")
    assert growth(lambda: tmbpy.Objective(model, {}), 100) > SLACK


def test_a_fit_is_freed_without_the_collector(two_levels):
    """Python's collector counts objects, and would leave large tapes lying for long."""
    gc.disable()
    try:
        fit = tmbpy.fit(two_levels, groups())
        repr(fit)
        problem = weakref.ref(fit._solution.problem.native)
        del fit
        assert problem() is None
    finally:
        gc.enable()
