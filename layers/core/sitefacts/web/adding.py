"""Adding a supplier: the form, the plan with its sample and cost, and the confirmation."""

import secrets
import threading
from dataclasses import dataclass

from flask import Blueprint, current_app, redirect, render_template, request, url_for
from flask.blueprints import BlueprintSetupState
from werkzeug import Response

from sitefacts.api import BadInput, SitefactsError
from sitefacts.api.background import Task
from sitefacts.api.uploads import MAX_UPLOAD_BYTES, Proposal
from sitefacts.web.console import DATASET_PREFIX, as_typed, complain, console, desk, given

routes = Blueprint("adding", __name__, url_prefix="/add")

MAX_UPLOAD_MB = MAX_UPLOAD_BYTES >> 20
MAX_REQUEST_BYTES = MAX_UPLOAD_BYTES + 64 * 1024

_MOST_DRAFTS = 8
_BRIEF_SECONDS = 0.1  # a plan that is made within this needs no page that says to wait


@dataclass
class _Draft:
    proposal: Proposal
    planning: Task
    confirming: threading.Lock
    run_page: str | None = None  # once it is confirmed


@routes.record_once
def _set_up(state: BlueprintSetupState) -> None:
    state.app.extensions["drafts"] = {}


def _drafts() -> dict[str, _Draft]:
    """The oldest first."""
    drafts: dict[str, _Draft] = current_app.extensions["drafts"]
    return drafts


@routes.get("")
def form() -> str:
    dataset = desk().dataset
    is_first = not (dataset.exists() and dataset.records())
    return render_template("add.html", is_first=is_first, most_mb=MAX_UPLOAD_MB)


@routes.post("")
def plan() -> str | Response:
    try:
        proposal = _proposal()
    except BadInput as error:
        complain(error)
        return form()
    drafts, key = _drafts(), secrets.token_hex(8)
    drafts[key] = _Draft(proposal, Task(proposal.make_plan, threading.Lock()), threading.Lock())
    drafts[key].planning.wait(_BRIEF_SECONDS)
    for old in list(drafts)[:-_MOST_DRAFTS]:
        drafts.pop(old).proposal.discard()
    return redirect(url_for(".draft", key=key))


def _proposal() -> Proposal:
    typed, upload = given("id", "dataset"), request.files.get("file")
    address = as_typed(request.form.get("address", ""))
    dataset = console().open(typed.get("dataset", desk().name)).dataset
    if upload and address:
        raise BadInput("Give an address or a file, not both.")
    if upload:
        return Proposal.of_upload(dataset, upload.filename or "", upload.stream, typed.get("id"))
    return Proposal.of_address(dataset, address, typed.get("id"))


@routes.get("/<key>")
def draft(key: str) -> str | Response:
    found = _drafts().get(key)
    if found is None or found.run_page:
        return _onward(found)
    is_busy, error = found.planning.working, found.planning.error
    if error and not isinstance(error, SitefactsError):
        raise error
    return render_template("plan.html", proposal=found.proposal, is_busy=is_busy, error=error)


@routes.post("/<key>")
def confirm(key: str) -> Response:
    """Pressed twice, it starts one run."""
    if (found := _drafts().get(key)) is None:
        return _onward(found)
    with found.confirming:
        if found.run_page is None:
            name = found.proposal.dataset.name
            root = "" if name == console().dataset.name else DATASET_PREFIX + name
            path = url_for("overview.run", id=found.proposal.start().id).removeprefix(request.script_root)
            found.run_page = root + path
            found.proposal.discard()
    return _onward(found)


def _onward(found: _Draft | None) -> Response:
    if found and found.run_page:
        return redirect(found.run_page)
    complain("That plan is no longer kept. Give the address or the file again.")
    return redirect(url_for(".form"))
