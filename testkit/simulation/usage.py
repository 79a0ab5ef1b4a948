"""What was used, in the units that AWS bills and limits."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Usage:
    billed: Counter = field(default_factory=Counter)  # by the names of the price list
    requests: Counter = field(default_factory=Counter)  # by operation
    writes: Counter = field(default_factory=Counter)  # units, by the kind of row
    reads: Counter = field(default_factory=Counter)
    cpu: float = 0.0  # seconds of this machine's

    def plus(self, other, times=1.0):
        def added(ours, theirs):
            return Counter({name: ours[name] + times * theirs[name] for name in {**ours, **theirs}})

        counters = [added(vars(self)[name], vars(other)[name]) for name in _COUNTERS]
        return Usage(*counters, self.cpu + times * other.cpu)


_COUNTERS = ("billed", "requests", "writes", "reads")


class Rate:
    """Amounts by key in each second of the clock, with the most that one key and all together reached."""

    def __init__(self):
        self.hottest = (0, None)
        self.peak = 0
        self._second, self._amounts, self._total = 0, {}, 0

    def add(self, moment, key, amount):
        self._move_to(moment)
        self._amounts[key] = reached = self._amounts.get(key, 0) + amount
        self._total += amount
        if reached > self.hottest[0]:
            self.hottest = reached, key
        if self._total > self.peak:
            self.peak = self._total

    def has_room(self, moment, key, amount, limit):
        self._move_to(moment)
        return key not in self._amounts or self._amounts[key] + amount <= limit

    def _move_to(self, moment):
        if moment >= self._second + 1:
            self._second, self._amounts, self._total = int(moment), {}, 0
