"""Sharing one invocation among the datasets, so that no dataset's size or fault starves another."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field

from sitefacts.aws.handlers.runtime import Runtime
from sitefacts.fetch.deadlines import ending_within

# How long a request to a site or a provider may go on after its share, whatever `timeout_seconds` allows.
OVERRUN_SECONDS = 90

_AT_ONCE = 8
_SHORTEST_SECONDS = 2


@dataclass
class Share:
    """One dataset's part of an invocation."""

    runtime: Runtime
    dataset: str
    end: float
    cut_short: bool = False
    faults: list[str] = field(default_factory=list)

    @contextmanager
    def step(self, name: str, part: float) -> Iterator[float]:
        """Gives the deadline for this part of the time left. A fault is logged, and ends only the step."""
        clock = self.runtime.store.clock
        now = clock.now()
        deadline = now + max(self.end - now, _SHORTEST_SECONDS) * part
        try:
            yield deadline
        except Exception as error:
            self.runtime.log.exception("Step failed", step=name, dataset=self.dataset)
            self.faults.append(f"Could not {name}: {error}")
        else:
            self.cut_short |= clock.now() >= deadline


def share_out(
    runtime: Runtime, datasets: Sequence[str], seconds: float, work: Callable[[Share], None]
) -> list[Share]:
    """Give each dataset an equal share, and then what is left over to those that were cut short."""
    clock = runtime.store.clock
    end = clock.now() + seconds
    shares: list[Share] = []

    def take_turn(dataset: str, allowed: float) -> Share:
        share = Share(runtime, dataset, min(clock.now() + allowed, end))
        if clock.now() < end:
            with ending_within(share.end - clock.now() + OVERRUN_SECONDS):
                work(share)
        return share

    # In random order, so that where time runs out it is not always for the same ones.
    waiting = random.sample(datasets, len(datasets))
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        while waiting and clock.now() < end:
            allowed = (end - clock.now()) / math.ceil(len(waiting) / _AT_ONCE)
            turns = list(pool.map(take_turn, waiting, [allowed] * len(waiting)))
            shares += turns
            waiting = [share.dataset for share in turns if share.cut_short]
    return shares
