"""A DynamoDB table's items and its index, which lags. It keeps no time and counts no request."""

import marshal
import math
from bisect import bisect_left, bisect_right, insort
from collections import Counter, deque

_OVERHEAD_BYTES = 100  # that storage is billed for, with each item and each entry of an index

# An item is kept as a plain tuple, which the garbage collector soon stops visiting.
SIZE, PACKED, PLACE, EXPIRY = range(4)


def kept(item):
    size = 0
    for name, typed in item.items():
        [(kind, value)] = typed.items()
        if kind == "S":
            size += len(name) + (len(value) if value.isascii() else len(value.encode()))
        elif kind == "N":
            size += len(name) + 1 + math.ceil(len(value.replace(".", "").strip("0")) / 2)
        else:
            size += len(name) + (len(value) if kind == "B" else 1)
    place = (item["lane"]["S"], float(item["due_at"]["N"])) if "lane" in item and "due_at" in item else None
    expiry = int(item["expires_at"]["N"]) if "expires_at" in item else math.inf
    return size, marshal.dumps(item), place, expiry


def unpacked(entry):
    return marshal.loads(entry[PACKED])


def kind_of(pk):
    return pk.partition("#")[0]


def index_bytes(pk, sk, lane):
    return len(pk) + len(sk) + len(lane) + len("pksklanedue_at") + 10


class Items:
    def __init__(self, index_lag):
        self.partitions = {}  # by key, each a dictionary by sort key
        self.stored = Counter()  # bytes, by the kind of row
        self._orders = {}  # the sort keys of each partition that has been queried while large
        self._lanes = {}  # each a sorted list of (due_at, sk, pk)
        self._index_lag = index_lag
        self._unindexed = deque()

    def get(self, pk, sk):
        partition = self.partitions.get(pk)
        return partition.get(sk) if partition else None

    def set(self, pk, sk, new, now):
        """None deletes it."""
        partition, order = self.partitions.setdefault(pk, {}), self._orders.get(pk)
        old = partition.get(sk)
        if new:
            partition[sk] = new
            if not old and order is not None:
                insort(order, sk)
        elif old:
            del partition[sk]
            if order is not None:
                del order[bisect_left(order, sk)]
        if not partition:
            del self.partitions[pk]
        self.stored[kind_of(pk)] += _stored_bytes(pk, sk, new) - _stored_bytes(pk, sk, old)
        before, after = old and old[PLACE], new and new[PLACE]
        if before != after:
            self._unindexed.append((now + self._index_lag, pk, sk, before, after))

    def in_order(self, pk, after, forward):
        """The sort keys and items beyond `after`."""
        partition, order = self.partitions.get(pk, {}), self._orders.get(pk)
        if order is None:
            order = sorted(partition)
            if len(order) > 20:
                self._orders[pk] = order
        if forward:
            places = range(0 if after is None else bisect_right(order, after), len(order))
        else:
            places = reversed(range(len(order) if after is None else bisect_left(order, after)))
        return ((order[place], partition[order[place]]) for place in places)

    def in_lane(self, lane, after, now):
        """Each (due_at, sk, pk) beyond `after`, as far as the index has heard."""
        while self._unindexed and self._unindexed[0][0] <= now:
            self._index(*self._unindexed.popleft()[1:])
        entries = self._lanes.get(lane, ())
        return map(entries.__getitem__, range(bisect_right(entries, after), len(entries)))

    def _index(self, pk, sk, before, after):
        if before:
            entries = self._lanes[before[0]]
            del entries[bisect_left(entries, (before[1], sk, pk))]
            if not entries:
                del self._lanes[before[0]]
        if after:
            insort(self._lanes.setdefault(after[0], []), (after[1], sk, pk))

    def expire(self, before, now):
        expired = [
            (pk, sk)
            for pk, partition in self.partitions.items()
            for sk, entry in partition.items()
            if entry[EXPIRY] < before
        ]
        for pk, sk in expired:
            self.set(pk, sk, None, now)


def _stored_bytes(pk, sk, entry):
    if not entry:
        return 0
    in_index = index_bytes(pk, sk, entry[PLACE][0]) + _OVERHEAD_BYTES if entry[PLACE] else 0
    return entry[SIZE] + _OVERHEAD_BYTES + in_index
