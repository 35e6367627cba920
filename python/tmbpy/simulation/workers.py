"""The default executor: processes on this machine."""

import queue
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any

import loky
from loky.process_executor import TerminatedWorkerError

from tmbpy.errors import TmbpyError

# The tasks fill the cores already.
_ONE_THREAD = dict.fromkeys(["TMBPY_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
# A worker whose parent was killed leaves after this long without work.
_IDLE_SECONDS = 10


class LocalWorkers(Executor):
    """Each process is a pool of its own, so a crash in native code costs only the task that caused it. They are
    loky's, which can run a function from a notebook, or from a script that has no `__main__` guard."""

    def __init__(self, count: int | None) -> None:
        count = count or loky.cpu_count()
        self._threads = ThreadPoolExecutor(count, "tmbpy-worker")
        self._pools = [_new_pool() for _ in range(count)]
        self._idle = queue.SimpleQueue[int]()
        for slot in range(count):
            self._idle.put(slot)

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return self._threads.submit(self._call, function, *args, **kwargs)

    def _call(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        slot = self._idle.get()
        try:
            return self._pools[slot].submit(function, *args, **kwargs).result()
        except TerminatedWorkerError:
            self._pools[slot] = _new_pool()
            raise TmbpyError("the worker process died, from a crash or for lack of memory") from None
        finally:
            self._idle.put(slot)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Ends whatever is still running."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        for pool in self._pools:
            pool.shutdown(kill_workers=True)
        self._threads.shutdown(wait)


def _new_pool() -> Any:
    return loky.ProcessPoolExecutor(1, timeout=_IDLE_SECONDS, env=_ONE_THREAD)
