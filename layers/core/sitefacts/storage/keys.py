"""From a partition's key back to its place in the layout."""

from typing import NamedTuple

from sitefacts.storage.layout import Partition
from sitefacts.storage.protocols import WIDE

_BY_PREFIX = {partition.value.partition("#")[0]: partition for partition in Partition}


class Place(NamedTuple):
    partition: Partition | None  # None: this release does not know it
    names: dict[str, str]  # by the names of the partition's scope


def partition_of(pk: str) -> Partition | None:
    return _BY_PREFIX.get(pk.partition("#")[0])


def is_wide(partition: Partition | None) -> bool:
    return partition is not None and partition.value.endswith(WIDE)


def is_wide_lane(lane: str) -> bool:
    """A lane with a row for each host, which can take more writes a second than one key of an index does."""
    return lane.startswith(("hosts#", "counted#", "groups#"))


def place_of(pk: str) -> Place:
    """Only the last name of a scope can hold a #."""
    partition = partition_of(pk)
    if partition is None:
        return Place(None, {})
    names = (pk.removesuffix(WIDE) if is_wide(partition) else pk).split("#", len(partition.scope))[1:]
    return Place(partition, dict(zip(partition.scope, names, strict=False)))
