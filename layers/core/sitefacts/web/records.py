"""The records: all that match, as a page or a file, and each by itself."""

from tempfile import TemporaryFile

from flask import Blueprint, abort, render_template, request, send_file
from werkzeug import Response

from sitefacts.api import BadInput
from sitefacts.api.catalogue import ID, Query
from sitefacts.api.records import PAGE_SIZE, STATUSES
from sitefacts.api.workspace import document_of
from sitefacts.web.chart import price_chart
from sitefacts.web.console import argument, desk, given
from sitefacts.web.history import history_rows

routes = Blueprint("records", __name__)

_FILTERS = ("find", "status", "host", "reason", "outcome", "coverage", "list", "label")
_DOWNLOADS = {"csv": "text/csv", "jsonl": "application/jsonl"}
_ITEMS = 20
_TEXT_CHARS = 100_000


def _query() -> Query:
    filters, sort = given(*_FILTERS), argument("sort")
    return Query(
        find=filters.get("find", ""),
        status=filters.get("status"),
        reason=filters.get("reason"),
        host=filters.get("host", "").lower() or None,
        outcome=filters.get("outcome"),
        coverage=filters.get("coverage"),
        listed_by=argument("list") or None,
        label=argument("label") or None,
        order=sort.removeprefix("-") or ID,
        descending=sort.startswith("-"),
    )


@routes.get("/records")
def records() -> str:
    is_busy = desk().is_busy
    found = desk().finder.find(_query(), max(request.args.get("page", 1, type=int), 1), PAGE_SIZE)
    return render_template(
        "records.html",
        found=found,
        choices=desk().finder.choices(),
        filters={name: argument(name) for name in given(*_FILTERS)},
        sort=argument("sort") or None,
        statuses=STATUSES,
        is_busy=is_busy or found.is_behind,
    )


@routes.get("/records.<any(csv, jsonl):format>")
def download(format: str) -> Response:
    file = TemporaryFile()  # noqa: SIM115 - the response closes it
    try:
        desk().finder.export(_query(), file, format)
    except BaseException:
        file.close()
        raise
    file.seek(0)
    return send_file(file, _DOWNLOADS[format], as_attachment=True, download_name=f"{desk().name}.{format}")


@routes.get("/record")
def record() -> str:
    dataset, source_id, is_busy = desk().dataset, argument("id"), desk().is_busy
    try:
        prices = dataset.prices(source_id)
    except BadInput as error:
        abort(404, str(error))
    item, found = desk().review.item(source_id), dataset.explain(source_id)
    history = history_rows(dataset.history(source_id), prices)
    items = desk().finder.find(Query(listed_by=source_id), size=_ITEMS) if "list" in found else None
    return render_template(
        "record.html",
        record=found,
        history=history,
        chart=price_chart(prices, history) if prices else None,
        group=item.group if item else None,
        items=items,
        has_text=document_of(dataset, source_id) is not None,
        is_busy=is_busy or bool(items and items.is_partial),
    )


@routes.get("/text")
def text() -> str:
    """A document's stored text, a part at a time. `start` and `end` mark a passage."""
    document = document_of(desk().dataset, argument("id")) or abort(404, "No text of this source is stored.")
    whole = document.markdown
    start, end = (min(max(request.args.get(name, 0, type=int), 0), len(whole)) for name in ("start", "end"))
    first, end = start - start % _TEXT_CHARS, max(start, end)
    last = max(first + _TEXT_CHARS, end)
    return render_template(
        "text.html",
        title=document.title,
        page=document.page_at(start),
        parts=(whole[first:start], whole[start:end], whole[end:last]),
        earlier=first - _TEXT_CHARS if first else None,
        later=first + _TEXT_CHARS if first + _TEXT_CHARS < len(whole) else None,
    )
