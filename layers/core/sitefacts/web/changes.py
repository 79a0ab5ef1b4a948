"""The page of changes."""

import math
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from flask import Blueprint, abort, render_template

from sitefacts.api import Json
from sitefacts.api.changes import KINDS, by_change, without_repeats
from sitefacts.api.display import BASIS
from sitefacts.web.console import argument, desk, given
from sitefacts.web.formats import words

routes = Blueprint("changes", __name__)

PERIODS = {"1": "Last 24 hours", "2": "Last 2 days", "7": "Last 7 days", "30": "Last 30 days"}


class ChangeRow(NamedTuple):
    """One change of one source."""

    about: Json  # one of its lines
    lines: list[Json]  # the price first


def change_rows(lines: list[Json]) -> list[ChangeRow]:
    return [ChangeRow(own[0], _worth_showing(without_repeats(own))) for own in by_change(lines)]


def _worth_showing(lines: list[Json]) -> list[Json]:
    """A price is shown with its basis and with why there is none, so those need no lines of their own."""
    by_field = {line["field"]: line for line in lines}
    if price := by_field.get("price"):
        why, told = by_field.get("no_price", {}), {*BASIS, "no_price"} - {"variant"}
        sides = {
            f"{side}_words": words(why.get(side)) or "no price"
            for side in ("old", "new")
            if price[side] is None
        }
        lines = [price | sides, *(line for line in lines if line["field"] not in (*told, "price"))]
    return sorted(lines, key=lambda line: line["field"] is not None)


@routes.get("/changes")
def changes() -> str:
    filters = given("since", "field", "kind", "host", "label", "size")
    since: str | datetime | None = filters.get("since")
    if since in PERIODS:
        since = datetime.now(UTC) - timedelta(days=int(filters["since"]))
    name, _, text = filters.get("label", "").partition("=")
    is_busy, choices = desk().is_busy, desk().finder.choices()
    found = desk().dataset.changes(
        since,
        fields=filters.get("field", ()),
        min_change=_share(filters.get("size", "0")),
        hosts=filters.get("host", ()),
        labels={name: text} if name else None,
        kinds=filters.get("kind") or ("changed" if filters.keys() & {"field", "size"} else ()),
    )
    page = found.page(before=argument("before") or None)
    return render_template(
        "changes.html",
        rows=change_rows(page.lines),
        older=page.older,
        filters=filters,
        periods=PERIODS,
        kinds=KINDS,
        choices=choices,
        is_busy=is_busy,
    )


def _share(typed: str) -> float:
    try:
        percent = float(typed.removesuffix("%").replace(",", "."))
    except ValueError:
        percent = math.nan
    return (
        percent / 100 if 0 <= percent < math.inf else abort(400, "Give the size as a percentage, such as 5.")
    )
