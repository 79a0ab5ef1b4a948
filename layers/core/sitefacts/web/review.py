"""The review pages, and the forms that decide."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from werkzeug import Response

from sitefacts.api import BadInput
from sitefacts.api.display import LIST_QUESTIONS, REMOVAL_WAVE, spelled
from sitefacts.api.review import REJECTIONS, Decision, Decisions, Item, Options
from sitefacts.web.console import argument, console
from sitefacts.web.highlights import highlighted

routes = Blueprint("review", __name__, url_prefix="/review")

_GROUPS = 200
_ITEMS = 8
_DECISIONS = 12
_LOG_ROWS = 1000  # that are read to find those
_PREVIEWED = 200
_MESSAGE_CHARS = 500  # messages travel in a cookie


@routes.get("")
def groups() -> str:
    review = console().review
    found = review.groups()
    return render_template(
        "groups.html",
        groups=found[:_GROUPS],
        all_groups=len(found),
        waiting=sum(each.size for each in found),
        rules=review.rules(),
        decisions=_recent(review.log()),
    )


def _recent(log: Iterable[Decision]) -> list[list[Decision]]:
    """The rows of each of the latest decisions."""
    found: dict[str, list[Decision]] = {}
    for each in islice(log, _LOG_ROWS):
        if each.decision not in found and len(found) == _DECISIONS:
            break
        found.setdefault(each.decision, []).append(each)
    return list(found.values())


@routes.get("/<group_id>")
def group(group_id: str) -> str | Response:
    review, after = console().review, argument("after")
    found = next((each for each in review.groups() if each.id == group_id), None)
    if found is None:
        return redirect(url_for(".groups"))
    # Each form says what it saw, so browsing here must not vouch for a decision on the command line.
    window = list(islice(review.items(found, after=after, as_seen=False), _ITEMS + 1))
    inspected = filter(None, map(review.inspect, [argument("id"), *(each.id for each in window)]))
    shown = next((each for each in inspected if each.item.group == group_id), None)
    if not window or shown is None:
        return redirect(url_for(".group", group_id=group_id) if after else url_for(".groups"))
    return render_template(
        "group.html",
        group=found,
        neighbours=window[:_ITEMS],
        more=window[_ITEMS - 1].id if len(window) > _ITEMS else None,
        item=shown.item,
        last_accepted=shown.last_accepted,
        changed=shown.changed,
        picks=shown.picks,
        bases=shown.bases,
        page=None if shown.text is None else highlighted(shown.text, _marks(shown.item, shown.changed)),
        rejections=REJECTIONS,
        is_wave=found.reason == REMOVAL_WAVE,
        is_list=found.reason in LIST_QUESTIONS,
    )


def _marks(item: Item, changed: Iterable[str]) -> dict[str, str]:
    marks = {each["quote"]: "settled" for found in item.evidence.values() for each in found}
    marks |= {each["quote"]: "rival r1" for field in changed for each in item.evidence.get(field, ())}
    for rivals in item.candidates.values():
        for place, rival in reversed(list(enumerate(rivals, 1))):
            marks |= {each["quote"]: f"rival r{place}" for each in rival["evidence"]}
    return marks


@routes.post("/<group_id>")
def decide(group_id: str) -> str | Response:
    following = argument("next")
    try:
        done = _decide(group_id)
        if done.dry_run:
            return _preview(f"Remember for {done.host}", done)
        _report(done)
    except BadInput as error:
        _complain(error)
        following = argument("id")
    return redirect(
        url_for(".group", group_id=group_id, after=argument("after") or None, id=following or None)
    )


def _decide(group_id: str) -> Decisions:
    review, action = console().review, argument("action")
    options = Options(note=request.form.get("note", "").strip() or None, wait=False)
    ids = [argument("id")]  # in a group too, since a typed value names a place on this page
    if argument("scope") == "group":
        options["seen"] = request.form["seen"]
        if action == "accept" and review.group(group_id).needs_each_seen:
            ids += request.form.getlist("listed")
        else:
            options["groups"] = group_id
    else:
        options["attempt"] = request.form.get("attempt", type=int)
        if options["attempt"] is None:
            abort(400, "A decision must name the attempt that it saw.")
    if action == "accept":
        return _accept(ids, options)
    if action == "reject":
        reason = next((each for each in REJECTIONS if each == argument("rejection")), None)
        return review.reject(ids, reason=reason or abort(400, "A rejection needs a known reason."), **options)
    if action != "retry":
        abort(400, "A decision is accept, reject or retry.")
    return review.retry(ids, **options)


def _accept(ids: list[str], options: Options) -> Decisions:
    remember = bool(argument("remember"))
    picks = _fields("pick.").items()
    return console().review.accept(
        ids,
        pick={field: int(pick) if pick in tuple("123456789") else pick for field, pick in picks},
        values=_fields("set."),
        remember=remember,
        locale=argument("locale").strip() if remember else None,
        currency=argument("currency").strip() if remember else None,
        **(options | _preview_until_confirmed() if remember else options),
    )


def _fields(prefix: str) -> dict[str, str]:
    filled = request.form.items()
    return {key.removeprefix(prefix): text for key, text in filled if key.startswith(prefix) and text}


def _report(done: Decisions) -> None:
    made, refused = [each for each in done.decided if each.outcome != "refused"], done.refused
    subject = made[0].id if len(made) == 1 else f"{len(made):,} sources"
    rule = f", and remembered {spelled(done.rule)} for {done.host}" if done.rule else ""
    flash(f"{made[0].outcome.capitalize()} {subject}{rule}."[:_MESSAGE_CHARS], "good")
    if made[0].outcome != "retried":
        flash(done.id or "", "undo")
    if refused:
        others = f" and {len(refused) - 1:,} more" if len(refused) > 1 else ""
        flash(f"Refused {refused[0].id}{others}. {refused[0].detail}"[:_MESSAGE_CHARS], "bad")


@routes.post("/rules")
def forget() -> str | Response:
    host, rule = argument("host"), argument("rule")
    try:
        done = console().review.forget(host, rule, **_preview_until_confirmed())
        if done.dry_run:
            return _preview(f"Withdraw from {host}", done)
        flash(f"Withdrew {rule} from {host}.", "good")
        flash(done.id or "", "undo")
    except BadInput as error:
        _complain(error)
    return redirect(url_for(".groups"))


@routes.post("/undo")
def undo() -> Response:
    review = console().review
    try:
        done = review.undo(argument("decision"), wait=False)
    except BadInput as error:
        _complain(error)
        return redirect(url_for(".groups"))
    ids = [each.id for each in done.decided]
    sources = [] if not ids else [ids[0] if len(ids) == 1 else f"{len(ids):,} sources"]
    rule = [f"the rule {spelled(done.rule)} for {done.host}"] if done.rule else []
    flash(f"Took back the decision on {' and '.join(sources + rule)}."[:_MESSAGE_CHARS], "good")
    item = review.item(ids[0]) if ids else None
    return redirect(url_for(".group", group_id=item.group, id=item.id) if item else url_for(".groups"))


def _complain(error: BadInput) -> None:
    flash(str(error)[:_MESSAGE_CHARS], "bad")


def _preview_until_confirmed() -> Options:
    if argument("confirmed"):
        return Options(wait=False, seen=request.form["previewed"])
    return Options(dry_run=True, preview_limit=_PREVIEWED)


def _preview(title: str, done: Decisions) -> str:
    return render_template(
        "preview.html",
        title=title,
        rule=spelled(done.rule),
        previewed=done.seen,
        refused=done.refused,
        outcomes=Counter(each.outcome for each in done.replayed),
        different=[each for each in done.replayed if each.differs],
        is_cut=len(done.replayed) == _PREVIEWED,
    )
