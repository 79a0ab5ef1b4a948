"""The review pages, and the forms that decide."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from werkzeug import Response

from sitefacts.documents.kinds import kind_of
from sitefacts.domain.comparison import differences
from sitefacts.domain.errors import BadInput
from sitefacts.domain.sources import REMOVAL_WAVE, Source
from sitefacts.html.page import Page
from sitefacts.pipeline.core import decision_log as log
from sitefacts.pipeline.core.deployment import silent
from sitefacts.pipeline.reading.choices import Choice, Refused, pick_for
from sitefacts.pipeline.review import lane, site_rules
from sitefacts.pipeline.review.decisions import Decided, Reviewer
from sitefacts.pipeline.review.pages import intact_page
from sitefacts.pipeline.review.selection import Selection, select
from sitefacts.pipeline.worker.replay import Replayed
from sitefacts.web.console import argument, console
from sitefacts.web.highlights import Piece, highlighted

routes = Blueprint("review", __name__, url_prefix="/review")

_GROUPS = 200
_ITEMS = 8
_DECISIONS = 12
_PREVIEWED = 200


@routes.get("")
def groups() -> str:
    store, name = console().store, console().name
    found = lane.groups(store, name)
    return render_template(
        "groups.html",
        groups=found[:_GROUPS],
        all_groups=len(found),
        waiting=sum(each.size for each in found),
        rules=site_rules.remembered(store, name),
        decisions=[row.value for row in islice(log.decisions(store, name).scan(reverse=True), _DECISIONS)],
    )


@routes.get("/<group_id>")
def group(group_id: str) -> str | Response:
    store, name, after = console().store, console().name, argument("after")
    seen = log.now(store)
    found = next((each for each in lane.groups(store, name) if each.id == group_id), None)
    if found is None:
        return redirect(url_for(".groups"))
    window = list(islice(lane.members(store, name, found, after=after), _ITEMS + 1))
    if not window:
        return redirect(url_for(".group", group_id=group_id) if after else url_for(".groups"))
    member = lane.find_member(store, name, argument("id"))
    if member is None or not lane.is_in(member, found):
        member = window[0]
    item, standing = lane.item_of(store, name, member), store.records(name).value(member.name)
    changed = differences(standing.data, item.data) if standing and item.data else {}
    return render_template(
        "group.html",
        group=found,
        item=item,
        neighbours=[lane.item_of(store, name, each) for each in window[:_ITEMS]],
        more=window[_ITEMS - 1].name if len(window) > _ITEMS else None,
        standing=standing,
        changed=changed,
        page=_stored_text(member.value, _marks(item, changed)) if isinstance(member.value, Source) else None,
        seen=seen,
        pick_for=pick_for,
        rejections=log.REJECTIONS,
        is_wave=found.reason == REMOVAL_WAVE,
    )


def _stored_text(source: Source, marks: dict[str, str]) -> list[Piece] | None:
    """What a reader would see of the page that the latest attempt got, if it got one."""
    store, name, page = console().store, console().name, source.page
    if page and not source.overtaken:
        page_hash, url, content_type = page.content_hash, page.url, page.content_type
    elif (attempt := lane.last_attempt(store, name, source)) and attempt.content_hash:
        page_hash, url, content_type = attempt.content_hash, attempt.final_url or "", None
    else:
        return None
    with suppress(Refused):
        body = intact_page(store, name, source.spec.id, page_hash)
        if kind_of(body, content_type, url) == "html":
            return highlighted(Page(body, url, content_type).text, marks)
    return None


def _marks(item: lane.Item, changed: Iterable[str]) -> dict[str, str]:
    marks = {each["quote"]: "settled" for found in item.evidence.values() for each in found}
    marks |= {each["quote"]: "rival r1" for field in changed for each in item.evidence.get(field, ())}
    for rivals in item.candidates.values():
        for place, rival in reversed(list(enumerate(rivals, 1))):
            marks |= {each["quote"]: f"rival r{place}" for each in rival["evidence"]}
    return marks


@routes.post("/<group_id>")
def decide(group_id: str) -> str | Response:
    store, name, action = console().store, console().name, argument("action")
    reviewer = Reviewer(store, name, request.form.get("note", "").strip() or None)
    following = argument("next")
    try:
        selection = _selection(group_id)
        if action == "accept" and argument("remember"):
            host, rule = site_rules.derive_rule(store, name, selection, _choice(), _given_rule())
            if not argument("confirmed"):
                replayed = site_rules.remember(store, name, host, rule, dry_run=True)
                return _preview(f"Remember for {host}", rule, replayed)
            if _report(reviewer.accept(selection, _choice())):
                _publish_later(site_rules.remember(store, name, host, rule))
        elif not _report(_decided(reviewer, action, selection)):
            following = argument("id")
    except BadInput as error:
        flash(str(error)[:500], "bad")
        following = argument("id")
    return redirect(
        url_for(".group", group_id=group_id, after=argument("after") or None, id=following or None)
    )


def _selection(group_id: str) -> Selection:
    store, name = console().store, console().name
    if argument("scope") == "group":
        return select(store, name, group_ids=[group_id], seen=request.form["seen"])
    attempt = request.form.get("attempt", type=int)
    if attempt is None:
        abort(400, "A decision must name the attempt that it saw.")
    return select(store, name, [argument("id")], attempt=attempt)


def _choice() -> Choice:
    def named(prefix: str) -> dict[str, str]:
        fields = request.form.items()
        return {key.removeprefix(prefix): text for key, text in fields if key.startswith(prefix) and text}

    picks = {
        field: int(pick) if pick in tuple("123456789") else pick for field, pick in named("pick.").items()
    }
    return Choice(picks, named("set."))


def _given_rule() -> site_rules.Rule:
    return {name: text for name in ("locale", "currency") if (text := argument(name).strip())}


def _decided(reviewer: Reviewer, action: str, selection: Selection) -> list[Decided]:
    if action == "accept":
        return reviewer.accept(selection, _choice())
    if action == "reject":
        rejection = next((each for each in log.REJECTIONS if each == argument("rejection")), None)
        return reviewer.reject(selection, rejection or abort(400, "A rejection needs a known reason."))
    if action != "retry":
        abort(400, "A decision is accept, reject or retry.")
    decided, run_id = reviewer.retry(selection)
    dataset = console().dataset
    if run_id:
        console().later(lambda: dataset.carry_out(run_id))
    return decided


def _report(decided: list[Decided]) -> bool:
    """Whether anything was decided."""
    refused = [each for each in decided if each.outcome == "refused"]
    done = [each for each in decided if each.outcome != "refused"]
    if done:
        subject = done[0].id if len(done) == 1 else f"{len(done):,} sources"
        flash(f"{done[0].outcome.capitalize()} {subject}.", "good")
        _publish_later()
    if refused:
        others = f" and {len(refused) - 1:,} more" if len(refused) > 1 else ""
        flash(f"Refused {refused[0].id}{others}. {refused[0].detail}"[:500], "bad")
    return bool(done)


@routes.post("/rules")
def forget() -> str | Response:
    store, name, host, names = console().store, console().name, argument("host"), [argument("rule")]
    if not argument("confirmed"):
        replayed = site_rules.forget(store, name, host, names, dry_run=True)
        rule = {each: site_rules.remembered(store, name)[host][each] for each in names}
        return _preview(f"Withdraw from {host}", rule, replayed)
    _publish_later(site_rules.forget(store, name, host, names))
    flash(f"Withdrew {names[0]} from {host}.", "good")
    return redirect(url_for(".groups"))


def _preview(title: str, rule: site_rules.Rule, replayed: Iterator[Replayed]) -> str:
    read = list(islice(replayed, _PREVIEWED))
    return render_template(
        "preview.html",
        title=title,
        rule=log.spelled(rule),
        outcomes=Counter(each.outcome for each in read),
        different=[each for each in read if each.differs],
        is_cut=len(read) == _PREVIEWED,
    )


def _publish_later(replayed: Iterable[Replayed] = ()) -> None:
    """See a replay through, if there is one. Then tell the search index and the feeds."""
    dataset = console().dataset

    def work() -> None:
        deque(replayed, maxlen=0)
        dataset.deployment.publish(dataset.name, silent)

    console().later(work)
