"""What the decisions of `Review` share: their arguments, their result, and the work that follows them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Any, TypedDict

import msgspec

from sitefacts.api import arguments
from sitefacts.api.arguments import AnyPath, Names
from sitefacts.api.connection import Connection
from sitefacts.api.replaying import Processes
from sitefacts.domain.clock import timestamp
from sitefacts.domain.errors import BadInput
from sitefacts.pipeline.core.deployment import Progress, silent
from sitefacts.pipeline.core.time_input import read_time
from sitefacts.pipeline.review import listings
from sitefacts.pipeline.review.queue import Target
from sitefacts.pipeline.search.index_state import is_behind

if TYPE_CHECKING:
    from sitefacts.api.runs import Run
    from sitefacts.pipeline.reading.choices import Choice, Pick
    from sitefacts.pipeline.review.decisions import Decided, Reviewer
    from sitefacts.pipeline.review.requests import Committed
    from sitefacts.pipeline.review.selection import Wanted
    from sitefacts.pipeline.worker.replay import Replayed

Targets = Target | Iterable[Target]


@dataclass(frozen=True)
class Decisions:
    """What one call did, or in a dry run would do."""

    id: str | None  # by which it can be undone; a dry run has none
    decided: list[Decided]  # one for each item, the refused too
    host: str | None
    rule: dict[str, str]  # remembered or withdrawn for that host, or taken back
    replayed: list[Replayed]  # the pages that were read again; empty unless the call waited
    run: Run | None  # of a retry, or of a list that was decided
    dry_run: bool
    seen: (
        str  # when the call began. Give a dry run's to the real call, which then decides only what it showed
    )
    undoes: str | None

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


class Decider:
    """Makes requests, and does the work that follows them. Pages are read in watched processes."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._processes = Processes(connection.deployment)
        self._stays_ready = False

    def stay_ready(self) -> None:
        self._stays_ready = True
        self._processes.start()

    def decide(
        self, request: Callable[[Reviewer], Committed], options: Options, *, reads_pages: bool = False
    ) -> Decisions:
        """With `reads_pages`, a process starts while this one loads the extractor."""
        connection, progress = self._connection, options.get("progress", silent)
        store, dry_run = connection.store, options.get("dry_run", False)
        try:
            if reads_pages:
                self._processes.start()
            reviewer, seen = self._reviewer(options), timestamp(store.clock.now())
            if options.get("wait", True) and not dry_run and is_behind(store, connection.name):
                # A stopped command may have left nothing else to do.
                connection.deployment.publish(connection.name, progress)
            return self._follow_up(request(reviewer), seen, options)
        finally:
            self._release()

    def _reviewer(self, options: Options) -> Reviewer:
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
            self._connection.store,
            self._connection.name,
            arguments.optional_text("note", options.get("note")),
            None if golden is None else arguments.path("golden", golden),
            options.get("dry_run", False),
            options.get("progress", silent),
            limit,
            self._processes.over,
        )

    def _follow_up(self, committed: Committed, seen: str, options: Options) -> Decisions:
        from sitefacts.api.runs import Run, carry_out

        connection, progress = self._connection, options.get("progress", silent)
        dry_run, wait = options.get("dry_run", False), options.get("wait", True)
        run = Run(connection, committed.run_id) if committed.run_id else None
        made = None if dry_run else committed.decision
        decisions = Decisions(
            made, committed.decided, committed.host, committed.rule, [], run, dry_run, seen, committed.undoes
        )
        tell = options.get("on_decided", lambda _: None)
        # An undo ends only once it is reported. Until then, typing it again takes back no second decision.
        tells_last = wait and committed.undoes is not None

        def finish() -> Decisions:
            try:
                finished = replace(decisions, replayed=list(committed.replay))
            finally:
                self._release()
            if not dry_run:
                listings.forget_cleared(connection.store, connection.name)
                connection.deployment.publish(connection.name, progress)
            if tells_last:
                tell(finished)
            if committed.end:
                connection.store.table.commit(committed.end)
            return finished

        try:
            if not tells_last:
                tell(decisions)
        except OSError:  # nobody reads the report, but the rule's replay is still due
            finish()
            raise
        if dry_run or (wait and not run):
            return finish()
        if run is None:
            connection.background.start("review", finish)
            return decisions
        if committed.undoes:
            decisions = finish()
        if wait:
            carry_out(connection, run.id, progress)
        else:
            run.resume(progress)
        return decisions

    def _release(self) -> None:
        if not self._stays_ready:
            self._processes.close()


def wanted_of(targets: Any, options: Options) -> Wanted:
    from sitefacts.pipeline.review.selection import Wanted

    are_several = isinstance(targets, Iterable) and not isinstance(targets, str | Mapping)
    found: list[Target] = list(targets) if are_several else [targets]
    for each in found:
        if not isinstance(each, Target):
            raise arguments.wrong("What is decided", "an id, an item or a group", each)
    if not isinstance(attempt := options.get("attempt"), int | None):
        raise arguments.wrong("attempt", "a whole number", attempt)
    if not isinstance(seen := options.get("seen"), str | datetime | None):
        raise arguments.wrong("seen", "a time", seen)
    groups = arguments.names("groups", options.get("groups", ()))
    return Wanted(found, groups, attempt, None if seen is None else read_time(seen))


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
