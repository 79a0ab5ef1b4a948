"""What the decisions of `Review` share: their arguments, their result, and the work that follows them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from itertools import islice
from typing import TYPE_CHECKING, Any, TypedDict

import msgspec

from sitefacts.api import arguments
from sitefacts.api.arguments import AnyPath, Names
from sitefacts.api.connection import Connection
from sitefacts.domain.errors import BadInput
from sitefacts.pipeline.core.deployment import Progress, silent
from sitefacts.pipeline.review import listings
from sitefacts.pipeline.review.queue import Target
from sitefacts.pipeline.search.index_state import is_behind

if TYPE_CHECKING:
    from sitefacts.api.runs import Run
    from sitefacts.pipeline.reading.choices import Choice, Pick
    from sitefacts.pipeline.review.decisions import Decided, Reviewer
    from sitefacts.pipeline.review.requests import Committed
    from sitefacts.pipeline.review.selection import Selection
    from sitefacts.pipeline.worker.replay import Replayed

Targets = Target | Iterable[Target]


@dataclass(frozen=True)
class Decisions:
    """What one call did, or in a dry run would do."""

    decided: list[Decided]  # one for each item, the refused too
    host: str | None
    rule: dict[str, str]  # remembered or withdrawn for that host
    replayed: list[Replayed]  # the host's pages under its new rules; empty unless the call waited
    run: Run | None  # of a retry
    dry_run: bool

    @property
    def refused(self) -> list[Decided]:
        return [each for each in self.decided if each.outcome == "refused"]


class Options(TypedDict, total=False):
    """What every decision takes."""

    groups: Names  # ids that can only mean groups
    attempt: int | None  # refuse unless this is the source's latest
    seen: str | datetime | None  # refuse each source that has had an attempt since
    note: str | None  # a line for the log
    golden: AnyPath | None  # a folder in which each decided page becomes a case
    dry_run: bool
    preview_limit: int | None  # the most pages that a dry run reads
    wait: bool  # False leaves the replay, the run and the index to `Dataset.background`
    progress: Progress
    on_decided: Callable[[Decisions], object]  # told of the decisions before that slow work begins


def reviewer_for(connection: Connection, options: Options) -> Reviewer:
    from sitefacts.pipeline.review.decisions import Reviewer

    for name in options:
        arguments.one_of("An option", name, Options.__annotations__)
    if (limit := options.get("preview_limit")) is not None:
        arguments.positive("preview_limit", limit)
        if not options.get("dry_run"):
            raise BadInput("preview_limit applies only to a dry run.")
    for name in options.keys() & {"progress", "on_decided"}:
        arguments.function(name, options.get(name))
    golden = options.get("golden")
    return Reviewer(
        connection.store,
        connection.name,
        arguments.optional_text("note", options.get("note")),
        None if golden is None else arguments.path("golden", golden),
        options.get("dry_run", False),
        options.get("progress", silent),
    )


def decide(
    connection: Connection,
    targets: Targets,
    request: Callable[[Reviewer, Selection], Committed],
    options: Options,
) -> Decisions:
    from sitefacts.pipeline.review.selection import select

    reviewer, attempt = reviewer_for(connection, options), options.get("attempt")
    store = reviewer.store
    if options.get("wait", True) and not reviewer.dry_run and is_behind(store, connection.name):
        # A stopped command may have left nothing else to do.
        connection.deployment.publish(connection.name, reviewer.progress)
    if not isinstance(attempt, int | None):
        raise arguments.wrong("attempt", "a whole number", attempt)
    if not isinstance(seen := options.get("seen"), str | datetime | None):
        raise arguments.wrong("seen", "a time", seen)
    groups = arguments.names("groups", options.get("groups", ()))
    selection = select(
        store, connection.name, _targets(targets), group_ids=groups, attempt=attempt, seen=seen
    )
    return follow_up(connection, request(reviewer, selection), options)


def follow_up(connection: Connection, committed: Committed, options: Options) -> Decisions:
    from sitefacts.api.runs import Run, carry_out

    progress = options.get("progress", silent)
    run = Run(connection, committed.run_id) if committed.run_id else None
    decisions = Decisions(
        committed.decided, committed.host, committed.rule, [], run, options.get("dry_run", False)
    )
    if tell := options.get("on_decided"):
        tell(decisions)

    def finish() -> list[Replayed]:
        replayed = list(committed.replay)
        listings.forget_cleared(connection.store, connection.name)
        connection.deployment.publish(connection.name, progress)
        return replayed

    if decisions.dry_run:
        return replace(decisions, replayed=list(islice(committed.replay, options.get("preview_limit"))))
    wait = options.get("wait", True)
    if run and wait:
        carry_out(connection, run.id, progress)
    elif run:
        run.resume(progress)
    elif wait:
        return replace(decisions, replayed=finish())
    else:
        connection.background.start("review", finish)
    return decisions


def _targets(targets: Any) -> list[Target]:
    are_several = isinstance(targets, Iterable) and not isinstance(targets, str | Mapping)
    found: list[Target] = list(targets) if are_several else [targets]
    for each in found:
        if not isinstance(each, Target):
            raise arguments.wrong("What is decided", "an id, an item or a group", each)
    return found


def choice_of(pick: Pick | Mapping[str, Pick] | None, values: Mapping[str, Any] | None) -> Choice:
    from sitefacts.pipeline.reading.choices import ANY_FIELD, Choice

    picks = dict(pick) if isinstance(pick, Mapping) else {} if pick is None else {ANY_FIELD: pick}
    for each in picks.values():
        if isinstance(each, bool) or not isinstance(each, int | str):
            raise arguments.wrong("pick", 'a method such as "text", or a place from 1', each)
    if not isinstance(values, Mapping | None):
        raise arguments.wrong("values", 'a dictionary such as {"price": "89.00"}', values)
    return Choice(picks, {field: _typed(field, value) for field, value in (values or {}).items()})


def _typed(field: str, value: object) -> str:
    """A value as a reviewer would type it."""
    if value is None or isinstance(value, str | Decimal):
        return str("" if value is None else value).encode(errors="replace").decode()
    try:
        return msgspec.json.encode(value).decode()
    except TypeError as error:
        raise arguments.wrong(f"The value of {field}", "one that JSON can hold", value) from error
