"""Why a whole list waits for a person: a column is unclear, it has shrunk, or its prices collapse."""

from msgspec.structs import replace

from sitefacts.domain.digests import digest
from sitefacts.domain.funnel import Stage
from sitefacts.domain.lists import AMBIGUOUS_COLUMN, LIST_COLLAPSED, LIST_SHRANK
from sitefacts.domain.records import Held
from sitefacts.domain.sources import Source, StoredPage
from sitefacts.domain.verdicts import Candidate, Doubt, Evidence, Extraction
from sitefacts.html.page import Page
from sitefacts.lists.results import Question
from sitefacts.pipeline.core.items import items_of
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.results import Result
from sitefacts.pipeline.core.rulings import answer_to, rulings_on
from sitefacts.pipeline.lists.collapse import common_new_price
from sitefacts.pipeline.lists.items import Contents
from sitefacts.pipeline.lists.progress import cursor_of, state_of
from sitefacts.pipeline.reading.check import with_verdict
from sitefacts.pipeline.reading.read import Inputs, Reading, held_of, record_of

# A list has shrunk sharply if it has lost at least so many items, and at most this share is left.
_LOST_ITEMS = 2
_SHARE_LEFT = 0.6
_LEAST_REPLACED = 3  # fewer items may well all give way to others
_MOST_COLUMNS = 50
_SAMPLES_CHARS = 200


def asked(job: Job, page: StoredPage, question: Question) -> Result:
    """Each column is a candidate, with its samples as evidence."""
    columns = [
        Candidate(
            value=name,
            evidence=[Evidence(method="column", locator=name, quote=" | ".join(samples)[:_SAMPLES_CHARS])],
        )
        for name, samples in list(question.columns.items())[:_MOST_COLUMNS]
    ]
    held = _held(job, page, Doubt(AMBIGUOUS_COLUMN, question.detail), {question.field: columns})
    return _as_result(job, page, held)


def doubted(job: Job, contents: Contents) -> Result | None:
    """None unless the fetched pages raise a doubt of the whole list that no reviewer has accepted."""
    doubts = (_shrunk(job, contents.size) or _replaced(job, contents), _collapsed(job, contents))
    held = (_unless_accepted(job, contents.pages[0].stored, doubt) for doubt in doubts if doubt)
    return next(filter(None, held), None)


def _shrunk(job: Job, size: int) -> Doubt | None:
    before = state_of(job.source).size
    if not before or (size and (before - size < _LOST_ITEMS or size > _SHARE_LEFT * before)):
        return None
    return Doubt(LIST_SHRANK, f"It has gone from {before:,} items to {size:,}.")


def _replaced(job: Job, contents: Contents) -> Doubt | None:
    """A whole list of products that has none of its known items, as when it loses its codes."""
    if not job.site.recipe.reads_product or cursor_of(job.source).gap or not contents.size:
        return None
    known = 0
    for row in items_of(job.store, job.dataset, job.source.spec.id):
        if row.value.accepted and not row.value.removed and row.value.gone_since is None:
            if row.name in contents:
                return None
            known += 1
    if known < _LEAST_REPLACED:
        return None
    detail = (
        f"None of its {known:,} items is among the {contents.size:,} that it now has."
        " Its codes may have changed, or their column may have another name."
    )
    return Doubt(LIST_SHRANK, detail)


def _collapsed(job: Job, contents: Contents) -> Doubt | None:
    if (amount := common_new_price(job, contents)) is None:
        return None
    return Doubt(LIST_COLLAPSED, f"Most of its items had different prices, and now all show {amount}.")


def _unless_accepted(job: Job, page: StoredPage, doubt: Doubt) -> Result | None:
    held = _held(job, page, doubt, {})
    ruling = answer_to(held, rulings_on(job.store, job.dataset, job.source.spec.id))
    # An acceptance holds for the reading that follows it, and not for a like loss months later.
    is_accepted = ruling is not None and ruling.accepted and ruling.grounds == since_last_reading(job.source)
    return None if is_accepted else _as_result(job, page, held)


def since_last_reading(source: Source) -> str:
    """Names the time until the list is next read whole."""
    return digest(state_of(source).retrieved_at)


def _held(job: Job, page: StoredPage, doubt: Doubt, candidates: dict[str, list[Candidate]]) -> Held:
    extraction = Extraction(outcome="review", candidates=candidates)
    nothing = record_of(job, Reading(Inputs(page, Page(b"", page.url)), extraction))
    return held_of(doubt, nothing, extraction)


def _as_result(job: Job, page: StoredPage, held: Held) -> Result:
    ruling = answer_to(held, rulings_on(job.store, job.dataset, job.source.spec.id))
    result = Result("review", held.reason, held.detail, held=held)
    page = with_verdict(page, result, Stage.MEANINGFUL)
    return replace(result, page=replace(page, dismissed=ruling is not None and not ruling.accepted))
