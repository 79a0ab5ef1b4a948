"""The log of reviewers' decisions. Each row is written in the commit that it describes."""

import os
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import Literal, NamedTuple, get_args

import msgspec
from msgspec.structs import replace

from sitefacts.domain.clock import timestamp
from sitefacts.domain.digests import digest
from sitefacts.domain.records import Data
from sitefacts.pipeline.core.poison import Poison
from sitefacts.storage.layout import Partition
from sitefacts.storage.protocols import Put, Write
from sitefacts.storage.rows import Rows, Stored
from sitefacts.storage.store import Store

Action = Literal["accept", "reject", "retry", "reopen", "remember", "forget", "undo"]
Rejection = Literal["not_usable", "wrong_value", "wrong_product", "not_a_product", "site_fault"]

REJECTIONS: tuple[Rejection, ...] = get_args(Rejection)
MAX_NOTE_LENGTH = 1000

_FORMAT_1_PREFIX = "r-"


class Decision(msgspec.Struct, frozen=True):
    """What one decision did to one source, message or rule."""

    at: str
    action: Action
    host: str
    id: str | None = None  # None: it is about a site rule
    attempt: int | None = None
    reason: str | None = None  # why the source was in review
    values: Data = {}  # those accepted, or the rule
    rejection: Rejection | None = None
    note: str | None = None
    decision: str = ""  # the id that all rows of one decision share
    undoes: str | None = None
    undone_by: str | None = None
    message: Poison | None = None  # a rejected one, which an undo puts back

    @property
    def summary(self) -> str:
        undoes, undone = self.undoes and f"takes back {self.undoes}", self.undone_by and "taken back"
        return "; ".join(filter(None, [undoes, undone, spelled(self.values), self.rejection, self.note]))

    @property
    def is_of_format_1(self) -> bool:
        """That format did not say which rows were decided together, so each has an id of its own."""
        return self.decision.startswith(_FORMAT_1_PREFIX)

    @property
    def obstacle(self) -> str | None:
        """Why it cannot be taken back."""
        if self.action == "undo":
            return f"{self.decision} is an undo. To reverse it, make the decision again."
        if self.action == "retry":
            return f"{self.decision} is a retry, which only fetched again. There is nothing to take back."
        if self.action == "reopen" and self.is_of_format_1:
            return f"{self.decision} is from an earlier release, which kept nothing of what it reopened."
        return None


def spelled(values: Data) -> str:
    return ", ".join(f"{name} = {msgspec.json.encode(value).decode()}" for name, value in values.items())


def decisions(store: Store, dataset: str) -> Rows[Decision]:
    """By time."""
    return store.rows(Partition.DECISIONS, Decision, dataset)


def newest_first(store: Store, dataset: str) -> Iterator[Stored[Decision]]:
    return map(_with_id, decisions(store, dataset).scan(reverse=True))


def standing(store: Store, dataset: str, names: list[str]) -> list[Stored[Decision]]:
    """Those of these rows that have not been undone."""
    rows = decisions(store, dataset).get_many(names).values()
    return [_with_id(row) for row in rows if not row.value.undone_by]


def _with_id(row: Stored[Decision]) -> Stored[Decision]:
    own = _FORMAT_1_PREFIX + row.name.rpartition("#")[2]
    return row if row.value.decision else replace(row, value=replace(row.value, decision=own))


def now(store: Store) -> str:
    return timestamp(store.clock.now())


def new_id() -> str:
    return _id_from(os.urandom(8).hex())


def _id_from(characters: str) -> str:
    return f"d-{characters[:10]}"


def logged(store: Store, dataset: str, decision: Decision) -> Put:
    return decisions(store, dataset).put(f"{decision.at}#{os.urandom(4).hex()}", decision)


def undone(store: Store, dataset: str, row: Stored[Decision], by: str, note: str | None) -> list[Write]:
    """Log the undoing of one row. The writes hold only once."""
    old = row.value
    undoing = Decision(
        now(store),
        "undo",
        old.host,
        old.id,
        old.attempt,
        old.reason,
        note=note,
        decision=by,
        undoes=old.decision,
    )
    marked = decisions(store, dataset).replace(row.name, row, replace(old, undone_by=by))
    return [marked, logged(store, dataset, undoing)]


class _Begun(msgspec.Struct, frozen=True):
    decision: str
    at: str
    is_decided: bool = False


class Pending(NamedTuple):
    """A decision that takes several commits. Until it has ended, the same request goes on with it."""

    id: str
    done: list[Decision]  # what a stopped command has logged of it, newest first
    end: list[Write]
    is_decided: bool = False  # every member has had its turn, and only the replay is left


def _begun(store: Store, dataset: str) -> Rows[_Begun]:
    return store.rows(Partition.OPEN_DECISIONS, _Begun, dataset)


def begin(store: Store, dataset: str, request: object, *, only_if_latest: bool) -> Pending:
    """With `only_if_latest`, a request that other decisions have followed counts as a new one."""
    rows, name = _begun(store, dataset), digest(request)
    if begun := rows.value(name):
        started, logged_so_far = begun.at, (row.value for row in newest_first(store, dataset))
        since = list(takewhile(lambda each: each.at >= started, logged_so_far))
        done = [each for each in since if each.decision == begun.decision]
        if done and (since[0] in done or not only_if_latest):
            return Pending(begun.decision, done, [rows.delete(name)], begun.is_decided)
    # Named by its request and its place in the log, so that a stop changes not even the id.
    before = [
        (row.value.decision, row.value.action, row.value.id)
        for row in islice(newest_first(store, dataset), 1)
    ]
    begun = _Begun(_id_from(digest(dataset, name, before)), now(store))
    store.table.commit([rows.put(name, begun)])
    return Pending(begun.decision, [], [rows.delete(name)])


def note_decided(store: Store, dataset: str, request: object) -> None:
    _begun(store, dataset).update(digest(request), lambda begun: begun and replace(begun, is_decided=True))


def is_pending(store: Store, dataset: str, request: object) -> bool:
    return _begun(store, dataset).get(digest(request)) is not None
