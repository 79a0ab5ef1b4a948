"""What waits for a person, and their decisions. Only deciding loads the extractor."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

from sitefacts.api import arguments
from sitefacts.api.arguments import Names
from sitefacts.api.connection import Connection
from sitefacts.api.deciding import Decider, Decisions, Options, Targets, choice_of, wanted_of
from sitefacts.domain.errors import BadInput
from sitefacts.pipeline.core import decision_log
from sitefacts.pipeline.core.decision_log import REJECTIONS, Decision, Rejection
from sitefacts.pipeline.review import listings
from sitefacts.pipeline.review import queue as queue
from sitefacts.pipeline.review.queue import Group, Item

if TYPE_CHECKING:
    from sitefacts.pipeline.reading.choices import Pick
    from sitefacts.pipeline.review.decisions import Reviewer
    from sitefacts.pipeline.review.inspection import Inspection
    from sitefacts.pipeline.review.requests import Committed

__all__ = ["REJECTIONS", "Decision", "Decisions", "Group", "Item", "Options", "Review"]

_OPTIONS_OF_BOTH = ("dry_run", "preview_limit", "wait", "progress", "on_decided")  # forget and undo


class Review:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._name = connection.name
        self._decider = Decider(connection)

    def stay_ready(self) -> None:
        """Keep a process that reads pages until the program ends, so that no preview waits for one."""
        self._decider.stay_ready()

    def groups(self) -> list[Group]:
        """What waits, by host and reason. The largest first."""
        return queue.groups(self._connection.store, self._name)

    def waiting(self, most: int | None = None, host: str | None = None) -> queue.Waiting:
        """The largest groups of the dataset or of a host, with the numbers of all its groups and items."""
        most = None if most is None else arguments.positive("most", most)
        return queue.waiting(self._connection.store, self._name, most, arguments.optional_text("host", host))

    def group(self, group_id: str) -> Group:
        return queue.find_group(self._connection.store, self._name, arguments.text("group", group_id))

    def items(self, group: Group | str, *, after: str | None = None, as_seen: bool = True) -> Iterator[Item]:
        """A group's items by id. With `as_seen`, a later decision by bare id is refused for newer doubts."""
        store, found = self._connection.store, group if isinstance(group, Group) else self.group(group)
        if as_seen:
            listings.note_listing(store, self._name, found.id)
        return queue.items(store, self._name, found, after=arguments.optional_text("after", after) or "")

    def item(self, item_id: str) -> Item | None:
        """None unless it is in review."""
        member = self._waiting(item_id)
        return queue.item_of(self._connection.store, self._name, member) if member else None

    def inspect(self, item_id: str) -> Inspection | None:
        """The item beside its last accepted values and its page's text. None unless it is in review."""
        from sitefacts.pipeline.review.inspection import inspect

        member = self._waiting(item_id)
        return inspect(self._connection.store, self._name, member) if member else None

    def log(self) -> Iterator[Decision]:
        """Newest first."""
        return (row.value for row in decision_log.newest_first(self._connection.store, self._name))

    def rules(self) -> dict[str, dict[str, str]]:
        """The remembered rules, by host."""
        from sitefacts.pipeline.review.site_rules import remembered

        return remembered(self._connection.store, self._name)

    def accept(
        self,
        targets: Targets = (),
        *,
        pick: Pick | Mapping[str, Pick] | None = None,
        values: Mapping[str, Any] | None = None,
        remember: bool = False,
        locale: str | None = None,
        currency: str | None = None,
        **options: Unpack[Options],
    ) -> Decisions:
        """Accept the best candidates, those of `pick` (a method or a place), or `values` of the page.

        `remember` makes the choice a rule for the host, or else the `locale` or `currency` that is given.
        """
        given = {"locale": locale, "currency": currency}
        rule = {name: arguments.text(name, value) for name, value in given.items() if value}
        if rule and not remember:
            raise BadInput("A locale or a currency is a rule for the host: add --remember, or remember=True.")

        def request(reviewer: Reviewer) -> Committed:
            from sitefacts.pipeline.review.requests import accept

            return accept(
                reviewer, wanted_of(targets, options), choice_of(pick, values), rule if remember else None
            )

        return self._decider.decide(request, options, reads_pages=remember)

    def reject(
        self, targets: Targets = (), *, reason: Rejection = REJECTIONS[0], **options: Unpack[Options]
    ) -> Decisions:
        """The last good record stands, and the same doubt is not asked again."""
        from sitefacts.pipeline.review.requests import reject

        rejection = arguments.one_of("reason", reason, REJECTIONS)
        request = partial(reject, wanted=wanted_of(targets, options), rejection=rejection)
        return self._decider.decide(request, options)

    def retry(self, targets: Targets = (), **options: Unpack[Options]) -> Decisions:
        """Fetch the sources again, in a new run."""
        from sitefacts.pipeline.review.requests import retry

        return self._decider.decide(partial(retry, wanted=wanted_of(targets, options)), options)

    def reopen(self, targets: Targets = (), **options: Unpack[Options]) -> Decisions:
        """Take back the decisions on the sources, so that their doubts are asked again."""
        from sitefacts.pipeline.review.requests import reopen

        return self._decider.decide(partial(reopen, wanted=wanted_of(targets, options)), options)

    def forget(self, host: str, rules: Names = (), **options: Unpack[Options]) -> Decisions:
        """Withdraw some of a host's remembered rules, by default all, and the values that they gave."""
        for name in options:
            arguments.one_of("An option of forget", name, (*_OPTIONS_OF_BOTH, "seen"))
        host, names = arguments.text("host", host), arguments.names("rules", rules)

        def request(reviewer: Reviewer) -> Committed:
            from sitefacts.pipeline.review.requests import forget

            return forget(reviewer, host, names, wanted_of((), options).seen_at)

        return self._decider.decide(request, options, reads_pages=True)

    def undo(self, decision: str | None = None, **options: Unpack[Options]) -> Decisions:
        """Take back a decision, by default the latest, with its whole group and its rule."""
        for name in options:
            arguments.one_of("An option of undo", name, (*_OPTIONS_OF_BOTH, "note"))
        decision = None if decision is None else arguments.text("decision", decision)

        def request(reviewer: Reviewer) -> Committed:
            from sitefacts.pipeline.review.requests import undo

            return undo(reviewer, decision)

        return self._decider.decide(request, options, reads_pages=True)

    def _waiting(self, item_id: str) -> queue.Member | None:
        member = queue.find_member(self._connection.store, self._name, arguments.text("id", item_id))
        return member if member and queue.waits(member) else None
