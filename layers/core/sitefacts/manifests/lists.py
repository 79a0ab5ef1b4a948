"""A program's own list of entries, with the values that a database or a data frame gives."""

import math
import os
from collections.abc import Iterable, Mapping
from datetime import date
from decimal import Decimal
from numbers import Integral

from sitefacts.manifests.formats import Flaw, Rows
from sitefacts.manifests.objects import cells_of


def read_list(entries: Iterable[object], url_column: str | None = None) -> Rows:
    for number, entry in enumerate(entries, 1):
        place = f"entry {number}"
        try:
            cells = cells_of(_plain(entry), url_column)
        except Flaw as flaw:
            yield Flaw(str(flaw), place)
        except RecursionError:
            yield Flaw("it is nested too deeply, or holds itself.", place)
        else:
            yield place, cells


def _plain(value: object) -> object:
    """A copy, as a JSON manifest would give it: fractions are text, and NaN is an empty cell."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return str.__str__(value)  # an enum's value, not its name
    if isinstance(value, Mapping):
        return {str(_plain(key)): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, float):
        return float.__repr__(value) if math.isfinite(value) else None
    if isinstance(value, Decimal | date):
        return str(value)
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    raise Flaw(f"a {type(value).__name__} cannot stand in a manifest.")
