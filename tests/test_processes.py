"""Interrupts, forks and threads leave the interpreter and its models working."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import tmbpy

pytestmark = pytest.mark.filterwarnings("ignore::tmbpy.ConvergenceWarning")


def estimates(model, shift):
    fit = tmbpy.fit(model, {"y": np.linspace(-1, 1, 200) + shift})
    return fit.par[0], fit.report["mu"], tmbpy.sample(fit, laplace=True, draws=10, seed=1).draws["mu"].mean()


def test_threads_can_share_a_model(two_levels):
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(estimates, [two_levels] * 16, range(16)))
    assert found == [estimates(two_levels, shift) for shift in range(16)]


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_forked_processes_can_fit_and_sample_after_their_parent(two_levels):
    expected = [estimates(two_levels, shift) for shift in range(2)]
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
        assert list(pool.map(estimates, [two_levels] * 2, range(2), timeout=60)) == expected


@pytest.mark.parametrize("delay", [0.002, 0.02, 0.05, 0.15])
def test_ctrl_c_at_any_moment_of_recording_or_fitting_leaves_all_usable(two_levels, interruptible, delay):
    y = np.linspace(-1, 1, 30_000)
    fit, objective = tmbpy.fit(two_levels, {"y": y}), tmbpy.Objective(two_levels, {"y": y})

    def work():
        threading.Timer(delay, os.kill, [os.getpid(), signal.SIGINT]).start()
        for _ in range(1000):
            objective.update({"y": y + 1})
            fit.refit({"y": y + 2}).profile("mu")
            objective.update({"y": y})

    with pytest.raises(KeyboardInterrupt):
        work()
    objective.update({"y": y + 1})
    assert (fit.refit({"y": y + 2}).par[0], objective.gr([0])[0]) == approx((2, -len(y) / 2))
