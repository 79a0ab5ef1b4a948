"""The order of a dataset's runs in time."""

from collections.abc import Iterator

from sitefacts.domain.gates import is_ahead
from sitefacts.storage.rows import Rows


def newest_first(order: Rows[str], now: float) -> Iterator[str]:
    """Run ids from rows that are named by starting time. Those that a wrong clock put ahead come last."""
    ahead = []
    for row in order.scan(reverse=True):
        if is_ahead(float(row.name.partition("#")[0]), now):
            ahead.append(row.value)
        else:
            yield row.value
    yield from ahead
