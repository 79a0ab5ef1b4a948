"""The pages that only read: overview, records, one record, and search."""

import re
from functools import partial

from flask import Blueprint, abort, render_template, request

from sitefacts.api import BadInput, MissingExtra
from sitefacts.api.display import plain_text
from sitefacts.api.records import PAGE_SIZE, STATUSES
from sitefacts.web.chart import price_chart
from sitefacts.web.console import argument, console
from sitefacts.web.formats import web_link
from sitefacts.web.highlights import highlighted

routes = Blueprint("pages", __name__)

_HOSTS_OFFERED = 200
_HITS = 20


@routes.get("/")
def overview() -> str:
    return render_template("overview.html", status=console().dataset.overview(), by=argument("by"))


@routes.get("/records")
def records() -> str:
    dataset = console().dataset
    wanted = {name: argument(name).strip() for name in ("find", "status", "host", "reason")}
    filters = {name: text for name, text in wanted.items() if text}
    matching = partial(
        dataset.records, status=filters.get("status"), host=filters.get("host"), reason=filters.get("reason")
    )
    at_url = matching(url=wanted["find"]) if web_link(wanted["find"]) else None
    found = at_url or matching(id_prefix=wanted["find"])
    page = found.page(PAGE_SIZE, after=argument("after"), before=argument("before"))
    counts = page.counts
    return render_template(
        "records.html",
        page=page,
        wanted=wanted,
        filters=filters,
        statuses=STATUSES,
        hosts=sorted(host for host, _ in counts.hosts.most_common(_HOSTS_OFFERED)),
        reasons=sorted(counts.reasons),
    )


@routes.get("/record")
def record() -> str:
    dataset, source_id = console().dataset, argument("id")
    try:
        prices = dataset.prices(source_id)
    except BadInput as error:
        abort(404, str(error))
    item = dataset.review.item(source_id)
    return render_template(
        "record.html",
        record=dataset.explain(source_id),
        chart=price_chart(prices) if prices else None,
        group=item.group if item else None,
    )


@routes.get("/search")
def search() -> str:
    query = request.args.get("q", "").strip()
    groups = argument("groups").replace("|", ",").split(",")
    hits, obstacle = [], None
    try:
        if query:
            hits = console().dataset.search(query, limit=_HITS, groups=map(str.strip, groups))
    except (BadInput, MissingExtra) as error:
        obstacle = str(error)
    marks = {word: "word" for word in query.split()[:20] if len(word) > 3}
    return render_template(
        "search.html",
        query=query,
        hits=[(hit, highlighted(_passage(hit.text), marks)) for hit in hits],
        obstacle=obstacle,
        is_on=console().dataset.index_state().on,
    )


def _passage(markdown: str) -> str:
    """Without the marks of headings, the rules of tables and empty lines."""
    return re.sub(r"(?m)^(#{1,6} |[-|: ]*\n)", "", plain_text(markdown))
