"""A clock that the test moves."""

import time

from sitefacts.domain.clock import Clock


class FakeClock(Clock):
    def __init__(self):
        self.time = time.time()

    def now(self):
        self.time += 1e-5  # no two events share a moment
        return self.time

    def sleep(self, seconds):
        self.time += max(seconds, 0)
