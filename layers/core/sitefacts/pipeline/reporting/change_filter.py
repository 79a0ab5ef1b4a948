"""Which changes someone wants to see. The command, Python and alerts share it."""

from dataclasses import dataclass, field
from typing import get_args

from sitefacts.domain.comparison import AMOUNTS, BASIS
from sitefacts.domain.records import Change
from sitefacts.domain.sources import Source
from sitefacts.pipeline.changes import ChangeLine, relative_change
from sitefacts.settings.alerts import Kind

KINDS: tuple[str, ...] = get_args(Kind)


@dataclass(frozen=True)
class ChangeFilter:
    """What is empty allows all. `fields` and `min_change` do not bear on a line that has no field."""

    fields: tuple[str, ...] = ()
    min_change: float = 0
    hosts: tuple[str, ...] = ()  # each with its subdomains
    labels: dict[str, str] = field(default_factory=dict)
    kinds: tuple[str, ...] = ()

    def allows_line(self, change: Change, line: ChangeLine) -> bool:
        if self.kinds and line.kind not in self.kinds:
            return False
        if line.field is None:
            return True
        if self.fields and line.field not in self.fields:
            # The same amount for half as many pieces is news to whoever watches the price.
            return "price" in self.fields and "price" not in change.fields and is_of_basis(line)
        size = _size(line)
        return size is None or size >= self.min_change

    def allows_source(self, source: Source) -> bool:
        labels = source.spec.labels
        return self.allows_host(source.host) and all(labels.get(k) == v for k, v in self.labels.items())

    def allows_host(self, host: str) -> bool:
        return not self.hosts or any(f".{host}".endswith(f".{each}") for each in self.hosts)


def is_of_basis(line: ChangeLine) -> bool:
    """Whether it tells that an amount, or what the price is for, cannot be compared with the last."""
    if line.comparable:
        return False
    if line.field in AMOUNTS:
        return None not in (line.old, line.new)
    # A page that drops its price drops its currency too.
    return line.field in BASIS and (line.field != "currency" or line.new is not None)


def _size(line: ChangeLine) -> float | None:
    """How far an amount has moved, or the furthest of the same quantity breaks. None if it cannot be told."""
    if line.field != "tiers" or not line.comparable:
        return None if line.relative_change is None else abs(line.relative_change)
    old, new = _by_break(line.old), _by_break(line.new)
    if not old or old.keys() != new.keys():
        return None
    moves = [relative_change(old[each], new[each]) for each in old]
    return None if None in moves else max(abs(move or 0) for move in moves)


def _by_break(tiers: object) -> dict[str, object]:
    if not isinstance(tiers, list) or not all(isinstance(each, dict) for each in tiers):
        return {}
    return {f"{each.get('quantity')} {each.get('tax')}": each.get("price") for each in tiers}
