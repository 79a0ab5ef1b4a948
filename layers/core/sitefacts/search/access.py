"""Which chunks a query is among."""

from collections.abc import Mapping
from typing import NamedTuple

# A source needs each label, with one of its values.
Labels = tuple[tuple[str, frozenset[str]], ...]


class Access(NamedTuple):
    groups: frozenset[str] = frozenset()
    labels: Labels = ()
    hidden_sources: frozenset[str] = frozenset()
    only_sources: frozenset[str] | None = None  # stands for `labels` in an index that has none

    def wants(self, labels: Mapping[str, str]) -> bool:
        return all(labels.get(name) in values for name, values in self.labels)
