"""Keeps one process's writes well within what each key takes.

A key of the table or the index takes 1,000 write units a second. A tick or a restore could use them all, and
DynamoDB would then refuse the workers' commits too.
"""

import math
import threading
import time
from collections import Counter
from collections.abc import Sequence

from sitefacts.aws.storage.items import Item

_UNITS_A_SECOND = 600
_BURST_SECONDS = 0.2  # of a key's units, which need no wait
_UNIT_BYTES = 1024
_KEYS_AND_NAMES_BYTES = 200


class WritePace:
    """Safe to share between threads."""

    def __init__(self) -> None:
        self._free_at: dict[str, float] = {}  # by key, while it is in use
        self._lock = threading.Lock()

    def wait_for_turn(self, items: Sequence[Item]) -> None:
        """`items` are those of one request. Of a deletion, it is the key."""
        units = _write_units(items)
        with self._lock:
            now = time.monotonic()
            self._free_at = {key: free_at for key, free_at in self._free_at.items() if free_at > now}
            wait = max((self._free_at.get(key, now) for key in units), default=now) - now - _BURST_SECONDS
            for key, amount in units.items():
                self._free_at[key] = self._free_at.get(key, now) + amount / _UNITS_A_SECOND
        if wait > 0:
            time.sleep(wait)


def _write_units(items: Sequence[Item]) -> Counter[str]:
    units, factor = Counter[str](), 2 if len(items) > 1 else 1  # a transaction costs double
    for item in items:
        size = sum(len(item[name]["B"]) for name in ("json", "zlib") if name in item)
        units[item["pk"]["S"]] += factor * math.ceil((size + _KEYS_AND_NAMES_BYTES) / _UNIT_BYTES)
        if "lane" in item:
            units[item["lane"]["S"]] += 2  # to take it from its old place, and to put it in the new
    return units
