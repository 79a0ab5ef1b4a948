"""Which hosts' pages all need scripts, so that they are rendered without a plain request first.

The first page of each refresh, and a share of the rest, is still asked for plainly. One that can be read so
makes the host an ordinary one again.
"""

from typing import TYPE_CHECKING

import msgspec

from sitefacts.domain.digests import digest
from sitefacts.storage.layout import Partition
from sitefacts.storage.rows import Rows
from sitefacts.storage.store import Store

if TYPE_CHECKING:  # a tick reads these rows, and needs no parser
    from sitefacts.pipeline.core.job import Job

_PAGES_TO_BE_SURE = 3
_CHECK_ONE_IN = 20


class _Need(msgspec.Struct, frozen=True):
    pages: int  # in a row that needed scripts
    seen_at: float  # the latest of those


def is_script_host(store: Store, dataset: str, host: str) -> bool:
    """Whether its next page will most likely need the browser."""
    need = _hosts(store, dataset).value(host)
    return need is not None and need.pages >= _PAGES_TO_BE_SURE


def always_needs_scripts(job: "Job") -> bool:
    source = job.source
    if int(digest(source.spec.id, source.serving), 16) % _CHECK_ONE_IN == 0:
        return False
    need = _hosts(job.store, job.dataset).value(source.host)
    if need is None or need.pages < _PAGES_TO_BE_SURE:
        return False
    return source.requested_at <= need.seen_at <= job.store.clock.now()


def note_need(job: "Job") -> None:
    """A plain request has brought a page that needs scripts."""
    now = job.store.clock.now()
    _hosts(job.store, job.dataset).update(
        job.source.host, lambda need: _Need(min((need.pages if need else 0) + 1, _PAGES_TO_BE_SURE), now)
    )


def note_no_need(job: "Job") -> None:
    hosts = _hosts(job.store, job.dataset)
    if hosts.get(job.source.host):
        job.store.table.commit([hosts.delete(job.source.host)])


def _hosts(store: Store, dataset: str) -> Rows[_Need]:
    return store.rows(Partition.SCRIPT_HOSTS, _Need, dataset)
