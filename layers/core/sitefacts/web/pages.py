"""The pages that only read: overview, records, one record, and search."""

import re
from collections import Counter

from flask import Blueprint, abort, render_template, request

from sitefacts.documents.markdown import plain_text
from sitefacts.domain.errors import BadInput, MissingExtra
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.records import observations
from sitefacts.pipeline.reporting.explain import explain
from sitefacts.pipeline.reporting.status import status
from sitefacts.pipeline.review.lane import group_id
from sitefacts.web.chart import price_chart
from sitefacts.web.console import argument, console
from sitefacts.web.highlights import highlighted
from sitefacts.web.listing import Filter, listing

routes = Blueprint("pages", __name__)

_HOSTS_OFFERED = 200
_HITS = 20


@routes.get("/")
def overview() -> str:
    return render_template("overview.html", status=status(console().store, console().name), by=argument("by"))


@routes.get("/records")
def records() -> str:
    store, name = console().store, console().name
    standings, wanted = store.standings(name), Filter(*(argument(field).strip() for field in Filter._fields))
    hosts: Counter[str] = Counter()
    for standing, count in standings.items():
        hosts[standing.host] += count
    return render_template(
        "records.html",
        listing=listing(store, name, standings, wanted, after=argument("after"), before=argument("before")),
        wanted=wanted,
        filters={field: text for field, text in wanted._asdict().items() if text},
        hosts=sorted(host for host, _ in hosts.most_common(_HOSTS_OFFERED)),
        reasons=sorted({standing.reason for standing in standings} - {""}),
    )


@routes.get("/record")
def record() -> str:
    store, name, source_id = console().store, console().name, argument("id")
    source = store.sources(name).value(source_id) if source_id else None
    if source is None:
        abort(404, f"The dataset {name} has no source {source_id!r}.")
    return render_template(
        "record.html",
        record=explain(store, name, source_id),
        chart=price_chart(observations(store, name, source_id)),
        group=group_id(source.host, source.reason or "") if source.in_review else None,
    )


@routes.get("/search")
def search() -> str:
    query = request.args.get("q", "").strip()
    groups = argument("groups").replace("|", ",").split(",")
    hits, obstacle = [], None
    try:
        if query:
            from sitefacts.pipeline.search.queries import search

            hits = search(console().store, console().name, query, limit=_HITS, groups=map(str.strip, groups))
    except (BadInput, MissingExtra) as error:
        obstacle = str(error)
    marks = {word: "word" for word in query.split()[:20] if len(word) > 3}
    return render_template(
        "search.html",
        query=query,
        hits=[(hit, highlighted(_passage(hit.text), marks)) for hit in hits],
        obstacle=obstacle,
        is_on=saved_settings(console().store, console().name).dataset.search,
    )


def _passage(markdown: str) -> str:
    """Without the marks of headings, the rules of tables and empty lines."""
    return re.sub(r"(?m)^(#{1,6} |[-|: ]*\n)", "", plain_text(markdown))
