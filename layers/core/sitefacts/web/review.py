"""The review pages, and the forms that decide."""

from collections import Counter
from collections.abc import Iterable
from functools import partial
from itertools import islice

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from werkzeug import Response

from sitefacts.api import BadInput
from sitefacts.api.display import LIST_QUESTIONS, REMOVAL_WAVE
from sitefacts.api.review import REJECTIONS, Decision, Decisions, Item, Options
from sitefacts.web.console import argument, as_typed, complain, desk, given, tell
from sitefacts.web.highlights import RIVAL, SETTLED, stretches

routes = Blueprint("review", __name__, url_prefix="/review")

_GROUPS = 200
_ITEMS = 8
_DECISIONS = 12
_LOG_ROWS = 1000  # that are read to find those
_PREVIEWED = 200
_PICKED = "="  # starts an amount that was picked in the stored page
_UNKNOWN = "-"  # is typed for a value that the page does not give


@routes.get("")
def groups() -> str | Response:
    review, is_busy, host = desk().review, desk().is_busy, argument("host")
    found, all_groups, waiting, is_behind = review.waiting(_GROUPS, host or None)
    if host and len(found) == 1:
        return redirect(url_for(".group", group_id=found[0].id))
    return render_template(
        "groups.html",
        host=host,
        is_busy=is_busy,
        groups=found,
        all_groups=all_groups,
        waiting=waiting,
        is_behind=is_behind,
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
    """After a decision that was refused, it shows the form again as it was sent."""
    review, after, is_busy = desk().review, argument("after"), desk().is_busy
    try:
        found = review.group(group_id)
    except BadInput:
        return redirect(url_for(".groups"))
    # Each form says what it saw, so browsing here must not vouch for a decision on the command line.
    window = list(islice(review.items(found, after=after, as_seen=False), _ITEMS + 1))
    inspected = filter(None, map(review.inspect, [argument("id"), *(each.id for each in window)]))
    shown = next((each for each in inspected if each.item.group == group_id), None)
    if not window or shown is None:
        return redirect(url_for(".group", group_id=group_id) if after else url_for(".groups"))
    is_same_doubt = (argument("id"), argument("attempt")) == (shown.item.id, str(shown.item.attempt))
    return render_template(
        "group.html",
        group=found,
        neighbours=window[:_ITEMS],
        more=window[_ITEMS - 1].id if len(window) > _ITEMS else None,
        shown=shown,
        item=shown.item,
        page=None
        if shown.text is None
        else stretches(shown.text, _marks(shown.item, shown.changed), shown.amounts),
        sent=request.form if is_same_doubt else {},
        rejections=REJECTIONS,
        is_wave=found.reason == REMOVAL_WAVE,
        is_list=found.reason in LIST_QUESTIONS,
        is_busy=is_busy,
        PICKED=_PICKED,
    )


def _marks(item: Item, changed: Iterable[str]) -> dict[str, str]:
    marks = {each["quote"]: SETTLED for found in item.evidence.values() for each in found}
    marks |= {each["quote"]: f"{RIVAL} r1" for field in changed for each in item.evidence.get(field, ())}
    for rivals in item.candidates.values():
        for place, rival in reversed(list(enumerate(rivals, 1))):
            marks |= {each["quote"]: f"{RIVAL} r{place}" for each in rival["evidence"]}
    return marks


@routes.post("/<group_id>")
def decide(group_id: str) -> str | Response:
    if argument("back"):
        return group(group_id)
    try:
        done = _decide(group_id)
    except BadInput as error:
        complain(error)
        return group(group_id)
    if isinstance(done, str):
        return done
    _report(done)
    return redirect(
        url_for(".group", group_id=group_id, after=argument("after") or None, id=argument("next") or None)
    )


def _decide(group_id: str) -> Decisions | str:
    """What was decided, or the page that asks for a confirmation."""
    review, action = desk().review, argument("action")
    options = Options(note=as_typed(request.form.get("note", "")) or None, wait=False)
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


def _accept(ids: list[str], options: Options) -> Decisions | str:
    """A rule, or an amount that was picked in the page, is shown with its effect before it applies."""
    picks, typed = _fields("pick."), _fields("set.")
    picked = {field: pick.removeprefix(_PICKED) for field, pick in picks.items() if pick.startswith(_PICKED)}
    values = picked | {field: "" if text == _UNKNOWN else text for field, text in typed.items()}
    candidates = {field: int(pick) if pick in tuple("123456789") else pick for field, pick in picks.items()}
    pick = {field: each for field, each in candidates.items() if field not in values}
    accept = partial(desk().review.accept, ids, pick=pick, values=values)
    remember = partial(accept, remember=True, **given("locale", "currency"))
    if argument("confirmed") == "once" or not (picked or argument("remember")):
        return accept(**options)
    if argument("confirmed"):
        return remember(**options | _preview_until_confirmed())
    try:
        return _preview(remember(**options | _preview_until_confirmed()), values=values)
    except BadInput as error:
        # If the values themselves do not hold, this raises what is wrong with them.
        return _preview(accept(**options | Options(dry_run=True)), values=values, obstacle=str(error))


def _fields(prefix: str) -> dict[str, str]:
    filled = ((key, as_typed(text)) for key, text in request.form.items() if key.startswith(prefix))
    return {key.removeprefix(prefix): text for key, text in filled if text}


def _report(done: Decisions) -> None:
    made, refused = [each for each in done.decided if each.outcome != "refused"], done.refused
    subject = made[0].id if len(made) == 1 else f"{len(made):,} sources"
    rule = f", and remembered the rule for {done.host}" if done.rule else ""
    tell(f"{made[0].outcome.capitalize()} {subject}{rule}.")
    if made[0].outcome != "retried":
        flash(done.id or "", "undo")
    if refused:
        others = f" and {len(refused) - 1:,} more" if len(refused) > 1 else ""
        complain(f"Refused {refused[0].id}{others}. {refused[0].detail}")


@routes.post("/rules")
def forget() -> str | Response:
    host, rule = argument("host"), argument("rule")
    try:
        done = desk().review.forget(host, rule, **_preview_until_confirmed())
        if done.dry_run:
            return _preview(done, withdrawn={rule: desk().review.rules()[done.host or host][rule]})
        tell(f"Withdrew the rule from {host}.")
        flash(done.id or "", "undo")
    except BadInput as error:
        complain(error)
    return redirect(url_for(".groups"))


@routes.post("/undo")
def undo() -> Response:
    review = desk().review
    try:
        done = review.undo(argument("decision"), wait=False)
    except BadInput as error:
        complain(error)
        return redirect(url_for(".groups"))
    ids = [each.id for each in done.decided]
    sources = [] if not ids else [ids[0] if len(ids) == 1 else f"{len(ids):,} sources"]
    rule = [f"the rule for {done.host}"] if done.rule else []
    tell(f"Took back the decision on {' and '.join(sources + rule)}.")
    item = review.item(ids[0]) if ids else None
    return redirect(url_for(".group", group_id=item.group, id=item.id) if item else url_for(".groups"))


def _preview_until_confirmed() -> Options:
    if argument("confirmed"):
        return Options(wait=False, seen=request.form["previewed"])
    return Options(dry_run=True, preview_limit=_PREVIEWED)


def _preview(done: Decisions, **context: object) -> str:
    return render_template(
        "preview.html",
        done=done,
        outcomes=Counter(each.spelled_outcome for each in done.replayed),
        different=[each for each in done.replayed if each.differs],
        is_cut=len(done.replayed) == _PREVIEWED,
        **context,
    )
