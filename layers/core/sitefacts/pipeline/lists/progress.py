"""A worker's hold on a list. Each commit moves the cursor on the list's row, and only while it is ours."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from sitefacts.domain.errors import StoreError
from sitefacts.domain.lists import Cursor, ListState
from sitefacts.domain.sources import Source
from sitefacts.pipeline.core.job import Job
from sitefacts.storage.protocols import Write
from sitefacts.storage.rows import retrying


class Revoked(StoreError):
    """The list is no longer this worker's."""


class Step(NamedTuple):
    state: ListState
    writes: Sequence[Write] = ()  # which hold or fail together with it


def state_of(source: Source) -> ListState:
    return source.listing or ListState()


def cursor_of(source: Source) -> Cursor:
    return state_of(source).cursor or Cursor(source.serving)


def moved(source: Source, cursor: Cursor | None) -> ListState:
    return replace(state_of(source), cursor=cursor)


def advance(job: Job, decide: Callable[[], Step], *, is_progress: bool = True) -> None:
    """Commit the step, which is decided anew if it loses a race. Raises Revoked.

    Progress starts the count of attempts anew, so that each page has its own retries.
    """
    rows, token = job.store.sources(job.dataset), job.source.token

    def attempt() -> None:
        stored = rows.get(job.source.spec.id)
        if stored is None or stored.value.token != token:
            raise Revoked
        job.source = stored.value
        step = decide()
        after = replace(stored.value, listing=step.state)
        if is_progress:
            after = replace(after, attempts=1, delivery=None)
        if cursor_of(after).step != "fetch":
            after = replace(after, removed=False)  # before its items come back
        job.store.table.commit([*step.writes, rows.replace(stored.name, stored, after)])
        job.source = after

    retrying(attempt)
