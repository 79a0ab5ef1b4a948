"""The overview, a run's page, and starting a refresh."""

from datetime import UTC, datetime, timedelta

from flask import Blueprint, redirect, render_template, url_for
from werkzeug import Response

from sitefacts.api import BadInput
from sitefacts.api.catalogue import RETRIEVED, Query
from sitefacts.api.workspace import has_open_run
from sitefacts.web.changes import change_rows
from sitefacts.web.console import argument, complain, desk

routes = Blueprint("overview", __name__)

_MOVES = 8
_RECENT = timedelta(days=7)
_ARRIVALS = 10


@routes.get("/")
def overview() -> str | Response:
    dataset, is_busy = desk().dataset, desk().is_busy  # read first, or work that ends in between is missed
    status = dataset.overview()
    if not status.coverage.sources and not is_busy and not has_open_run(dataset):
        return redirect(url_for("adding.form"))
    lines = dataset.changes(datetime.now(UTC) - _RECENT).page(3 * _MOVES).lines
    return render_template(
        "overview.html",
        status=status,
        is_busy=is_busy,
        moves=change_rows(lines)[:_MOVES],
        changing_runs=[
            each.run for each in (status, *status.other_open_runs) if _has_changes(each.started_at)
        ],
    )


def _has_changes(since: str | None) -> bool:
    return since is not None and bool(desk().dataset.changes(since).page(1).lines)


@routes.get("/run")
def run() -> str:
    dataset, is_busy = desk().dataset, desk().is_busy
    status = dataset.overview(argument("id") or None)
    newest = desk().finder.find(Query(order=RETRIEVED, descending=True), size=_ARRIVALS)
    started = status.started_at or ""
    return render_template(
        "run.html",
        status=status,
        is_busy=is_busy,
        by=argument("by"),
        fields=newest.fields,
        arrivals=[
            row
            for row in newest.records
            if not newest.is_partial and row["provenance"] and row["provenance"]["retrieved_at"] >= started
        ],
        has_changes=_has_changes(status.started_at),
    )


@routes.post("/refresh")
def refresh() -> Response:
    """A run that is open is carried on instead, so that presses never pile runs up."""
    dataset = desk().dataset
    try:
        if not has_open_run(dataset):
            return redirect(url_for(".run", id=dataset.start(refresh=True).id))
        if not desk().is_busy:
            dataset.find_run().resume()
    except BadInput as error:
        complain(error)
    return redirect(url_for(".overview"))
