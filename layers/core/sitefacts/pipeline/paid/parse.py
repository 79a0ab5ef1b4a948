"""Scanned pages, read by Context.dev's Parse. Each page of a file is paid for once."""

from collections.abc import Iterator
from functools import partial
from itertools import takewhile

import msgspec

from sitefacts.documents.document import Ocr
from sitefacts.domain.digests import content_hash
from sitefacts.domain.gates import Pace
from sitefacts.domain.retrieval import SourceFault
from sitefacts.pipeline.core.derived import stored_scan
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.throttle import Turn
from sitefacts.pipeline.paid.accounts import Account
from sitefacts.pipeline.paid.budget import spending
from sitefacts.providers.context_dev.client import ContextDev
from sitefacts.providers.context_dev.parse import parse
from sitefacts.storage.layout import Folder

_PATIENCE = 20.0


def context_dev_ocr(job: Job) -> Ocr:
    return partial(_recognise, job)


def recognised_key(dataset: str, file_hash: str) -> str:
    """The blob of a file's text by page, shared by the sources that name the same file."""
    return f"{Folder.RECOGNISED}/{dataset}/{file_hash.removeprefix('sha256:')}.json"


def _recognise(job: Job, pdf: bytes, pages: list[int]) -> dict[int, str]:
    file_hash = content_hash(pdf)
    key = recognised_key(job.dataset, file_hash)
    while not set(pages) <= (texts := stored_scan(job.store, key) or {}).keys():
        if job.dry_run:
            raise SourceFault("ocr_required", "Its scanned pages are unread, and a dry run pays for nothing.")
        # Two sources can name one file. A few locks serve all files, so that no row is left for each.
        lock = Turn(job.store, f"ocr:{file_hash[-2:]}", Pace(0, 1, 0), job.holder)
        with lock.taken(job.settings.fetch.timeout_seconds + _PATIENCE):
            texts = stored_scan(job.store, key) or {}
            if wanted := list(_next_range(pages, texts)):
                job.keep_blob(key, msgspec.json.encode(texts | _buy(job, pdf, wanted)))
    return {page: texts[page] for page in pages}


def _next_range(pages: list[int], texts: dict[int, str]) -> Iterator[int]:
    """Unread pages with no read one between them, since the service charges for each scan in a range."""
    unread = sorted(set(pages) - texts.keys())
    return takewhile(lambda page: not any(unread[0] < read < page for read in texts), unread)


def _buy(job: Job, pdf: bytes, pages: list[int]) -> dict[int, str]:
    account = Account(ContextDev, job.store, job.settings, job.secret)
    seconds = job.settings.fetch.timeout_seconds
    try:
        with account.turn(job.holder, seconds, patience=_PATIENCE) as client, spending(job, 1 + len(pages)):
            parsed = parse(client, pdf, pages=(pages[0], pages[-1]), ocr=True, timeout_seconds=seconds)
            job.attempt.credits += parsed.priced(1 + len(pages)).credits
    except SourceFault as fault:
        fault.blames_host = False  # the file's site had no part in it
        raise
    found = parsed.pages()
    if len(pages) == 1:
        return {pages[0]: "\n\n".join(text for _, text in found)}
    if any(number is None for number, _ in found):
        # The text of a range cannot be shared out among its pages without guessing.
        return {page: _buy(job, pdf, [page])[page] for page in pages}
    return dict.fromkeys(pages, "") | {number: text for number, text in found if number}
