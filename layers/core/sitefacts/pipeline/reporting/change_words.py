"""A line of `changes` in words, the same in the terminal, the console and an alert."""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from sitefacts.domain.comparison import AMOUNTS
from sitefacts.domain.wording import counted
from sitefacts.pipeline.core.records import Json
from sitefacts.pipeline.reporting.change_lines import TEXT

_VALUE_WIDTH = 60
_NOTES = {"replay": "replay", "review": "accepted in review", "correction": "correction"}


def by_change(lines: Iterable[Json]) -> Iterator[list[Json]]:
    """The lines of each change of a source, together."""
    return (list(own) for _, own in groupby(lines, key=lambda line: (line["id"], line["generation"])))


def without_repeats(lines: list[Json]) -> list[Json]:
    """Of one change. Where prices are net, the net price would only say the same again."""
    moves = [(line["old"], line["new"]) for line in lines if line["field"] == "price"]
    return [line for line in lines if line["field"] != "price_net" or (line["old"], line["new"]) not in moves]


def spelled_kind(kind: str) -> str:
    return "new" if kind == "added" else kind


def spelled_change(line: Json) -> str:
    """Such as "price: 10.00 -> 12.00 GBP per 100 (+20.0%)"."""
    field = line["field"]
    if field is None:
        price = " ".join(str(part) for part in (line["price"], line["new_basis"]) if part)
        is_on_offer = line["kind"] != "removed" and line["price"] is not None
        kind = spelled_kind(line["kind"])
        return f"{kind} at {price}" if is_on_offer else kind
    notes = [
        "change of basis" if line["of_basis"] else None,
        None if line["relative_change"] is None else f"{line['relative_change']:+.1%}",
        _NOTES.get(line["origin"]),
    ]
    text = _text_change(line) if field == TEXT else f"{field}: {' -> '.join(spelled_values(line))}"
    return f"{text} ({', '.join(filter(None, notes))})" if any(notes) else text


def spelled_values(line: Json) -> tuple[str, str]:
    """The old and the new value. An amount has its basis, which is said once if both share it."""
    old, new = (_value(line["field"], line[side]) for side in ("old", "new"))
    if line["field"] not in AMOUNTS:
        return old, new
    old_basis, new_basis = (_basis(line, side) for side in ("old", "new"))
    return old if old_basis == new_basis else f"{old} {old_basis}".strip(), f"{new} {new_basis}".strip()


def _basis(line: Json, side: str) -> str:
    basis = "" if line[side] is None else line[f"{side}_basis"] or ""
    return basis.replace("incl. tax", "excl. tax") if line["field"] == "price_net" else basis


def _value(field: str, value: Any) -> str:
    if value is None:
        return "-"
    if field == "tiers" and isinstance(value, list) and all(isinstance(each, dict) for each in value):
        value = ", ".join(f"{each.get('price')} from {each.get('quantity')}" for each in value)
    text = " ".join((value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)).split())
    return text if len(text) <= _VALUE_WIDTH else f"{text[: _VALUE_WIDTH - 1]}…"


def _text_change(line: Json) -> str:
    if "passages" not in line:
        return "the text has changed"
    count = len(line["passages"]) + line["passages_omitted"]
    return f"{counted(count, 'passage')} changed" if count else "only the layout has changed"


def spelled_passages(line: Json) -> list[str]:
    """A document's changes as lines: each passage's place, "- " its old text and "+ " its new."""
    lines: list[str] = []
    for passage in line.get("passages", ()):
        place = filter(None, [passage["heading"], passage["page"] and f"page {passage['page']}"])
        lines += filter(None, [", ".join(place)])
        lines += [f"{sign} {passage[side]}" for sign, side in (("-", "old"), ("+", "new")) if passage[side]]
    return lines
