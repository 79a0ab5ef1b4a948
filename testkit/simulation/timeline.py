"""Simulated time. Tasks are greenlets, which overlap wherever they wait and are charged the CPU they use."""

import gc
from collections import deque
from contextlib import contextmanager
from heapq import heappop, heappush
from itertools import count
from time import thread_time

from greenlet import getcurrent, greenlet

from testkit.simulation.usage import Usage

_EVENTS_BETWEEN_COLLECTIONS = 20_000


class Process:
    """One interpreter. Its tasks wait side by side, and take turns at its CPU."""

    def __init__(self, usage=None, slowness=1.0):
        self.usage = usage or Usage()
        self.slowness = slowness  # seconds that a second of this machine's CPU takes there
        self.busy_until = 0.0
        self.rows_read = 0


class Timeline:
    def __init__(self, start):
        self.time = start  # of the event in hand
        self.process = Process()  # of the task that is running
        self._events = []
        self._order = count()
        self._loop = None
        self._charged = thread_time()

    def now(self):
        """As the running task sees it, which is later than `time` by the CPU that it has used since."""
        process = self.process
        return max(self.time, process.busy_until) + (thread_time() - self._charged) * process.slowness

    def sleep(self, seconds):
        self.wait(max(seconds, 0))
        self.resume()

    def wait(self, seconds, cpu=0.0):
        """Charge the task its CPU so far and this much more, and let the time pass."""
        self.wait_until(self._charge(cpu) + seconds)

    def resume(self):
        """The CPU that was used since the last wait was the simulation's own, and is not charged."""
        self._charged = thread_time()

    def wait_until(self, moment):
        if self._loop is None or moment < self._events[0][0]:  # nothing else happens meanwhile
            self.time = moment
        else:
            heappush(self._events, (moment, next(self._order), getcurrent().switch))
            self._yield()

    def block(self, waiting: deque):
        """Until `wake` takes the task from the queue."""
        self._charge(0)
        waiting.append(getcurrent().switch)
        self._yield()
        self.resume()

    def wake(self, waiting: deque):
        while waiting:
            self.at(self.time, waiting.popleft())

    def at(self, moment, call):
        """The call must not wait."""
        heappush(self._events, (max(moment, self.time), next(self._order), call))

    def start(self, work, process, moment=0.0):
        def task():
            self.process = process
            self.resume()
            work()

        self.at(moment, lambda: greenlet(task).switch())

    def run(self, until):
        """A task's error ends it."""
        self._loop, outside, events, ended = getcurrent(), self.process, self._events, []
        self.at(until, lambda: ended.append(True))
        try:
            with _collecting_by_hand():
                while not ended:
                    for _ in range(_EVENTS_BETWEEN_COLLECTIONS):
                        self.time, _, call = heappop(events)
                        call()
                        if ended:
                            break
                    gc.collect(0)
        finally:
            self._loop, self.process = None, outside
            self.resume()

    def _charge(self, cpu):
        process = self.process
        cpu += thread_time() - self._charged
        process.usage.cpu += cpu
        process.busy_until = max(self.time, process.busy_until) + cpu * process.slowness
        return process.busy_until

    def _yield(self):
        process = self.process
        self._loop.switch()
        self.process = process


@contextmanager
def _collecting_by_hand():
    """A collection walks the fakes' millions of objects, and a task would be charged for it."""
    thresholds = gc.get_threshold()
    gc.set_threshold(0)  # which, unlike `disable`, a function's cold start does not undo
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
