"""Thread pools and the `time` module, as the product's code meets them in simulated time."""

import sys
import time
from collections import deque
from concurrent import futures
from contextlib import ExitStack, contextmanager
from functools import partial
from types import SimpleNamespace
from unittest.mock import patch
from weakref import WeakKeyDictionary

_THREAD_CPU = 60e-6  # to start a thread, and to hand it work


class _Condition:
    """Tasks give way only where they wait, so it needs no lock."""

    def __init__(self, timeline):
        self._timeline, self._waiting = timeline, deque()

    def __enter__(self, *_):
        pass

    __exit__ = acquire = release = __enter__

    def wait(self, timeout=None):
        if timeout is not None:
            self._timeline.at(self._timeline.now() + timeout, self.notify_all)
        self._timeline.block(self._waiting)

    def notify_all(self):
        self._timeline.wake(self._waiting)


class _Event(_Condition):
    _is_set = False

    def set(self):
        self._is_set = True
        self.notify_all()

    def clear(self):
        self._is_set = False

    def wait(self, timeout=None):
        if not self._is_set:
            super().wait(timeout)
        return self._is_set


class _Pool:
    def __init__(self, timeline, size):
        self._timeline, self._size = timeline, size
        self._jobs, self._running, self._idle = deque(), 0, _Condition(timeline)

    def submit(self, work):
        future = futures.Future()
        self._jobs.append((future, work))
        if self._running < self._size:
            self._running += 1
            self._timeline.start(self._work, self._timeline.process, self._timeline.now())
        return future

    def _work(self):
        while self._jobs:
            future, work = self._jobs.popleft()
            if future.set_running_or_notify_cancel():
                try:
                    finish = partial(future.set_result, work())
                except Exception as error:
                    finish = partial(future.set_exception, error)
                self._timeline.wait(0, _THREAD_CPU)
                finish()
                self._timeline.resume()
        self._running -= 1
        self._idle.notify_all()

    def shutdown(self, wait=True, *, cancel_futures=False):
        while cancel_futures and self._jobs:
            self._jobs.popleft()[0].cancel()
        while wait and self._running:
            self._idle.wait()


@contextmanager
def in_simulated_time(timeline):
    """Of the modules of sitefacts, it reaches those that are loaded."""
    pools = WeakKeyDictionary()

    def pool_of(executor):
        if executor not in pools:
            pools[executor] = _Pool(timeline, executor._max_workers)
        return pools[executor]

    def submit(executor, work, /, *arguments, **options):
        return pool_of(executor).submit(partial(work, *arguments, **options))

    def shutdown(executor, *arguments, **options):
        pool_of(executor).shutdown(*arguments, **options)

    readings = dict.fromkeys(("time", "monotonic", "perf_counter"), timeline.now)
    clock = SimpleNamespace(**vars(time) | readings | {"sleep": timeline.sleep})
    condition = partial(_Condition, timeline)
    threading = SimpleNamespace(Condition=condition, Lock=condition, Event=partial(_Event, timeline))
    ours = [module for name, module in sys.modules.items() if name.startswith("sitefacts.")]
    with ExitStack() as patches:
        patches.enter_context(patch.multiple(futures.ThreadPoolExecutor, submit=submit, shutdown=shutdown))
        patches.enter_context(patch.multiple(futures._base, threading=threading, time=clock))
        for module in ours:
            if vars(module).get("time") is time:
                patches.enter_context(patch.object(module, "time", clock))
        yield
