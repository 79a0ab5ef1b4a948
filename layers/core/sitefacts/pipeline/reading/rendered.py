"""What rendering means for a page's reading, whether it was rendered or still needs to be."""

from typing import Any

from sitefacts.domain.sources import StoredPage
from sitefacts.domain.verdicts import Doubt, Extraction
from sitefacts.html.page import Page
from sitefacts.html.rendered import lack_of
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.rendering import is_rendered, why_not_rendered

_WHATEVER_THE_DATA = ("soft_404", "redirected_away", "login_required")


def after_rendering(job: Job, page: Page, extraction: Extraction) -> Extraction:
    """Hold a rendered page that lacks data, and say what a page that needs scripts is waiting for."""
    if (lack := lack_of(page.body)) and extraction.reason not in _WHATEVER_THE_DATA:
        return extraction.model_copy(update={"outcome": "review", "reason": "data_missing", "detail": lack})
    if extraction.reason == "needs_javascript":
        return extraction.model_copy(update=still_needs_scripts(job, extraction.detail or "")._asdict())
    return extraction


def still_needs_scripts(job: Job, detail: str) -> Doubt:
    if is_rendered(job.attempt.provider):
        return Doubt("retrieval_empty", "The page shows nothing to read, even after its scripts have run.")
    advice = None if job.source.spec.file else why_not_rendered(job.settings)
    return Doubt("needs_javascript", f"{detail} {advice}" if advice else detail)


def rendering_notes(job: Job, page: StoredPage) -> dict[str, Any]:
    """For a new reading of a stored page: what the last one said of the browser that rendered it."""
    source_id = job.source.spec.id
    held = job.store.held(job.dataset).value(source_id) if page.outcome == "review" else None
    record = held.best if held else job.stored_record()
    if record is None or record.provenance.content_hash != page.content_hash:
        return {}
    notes = record.provenance.provider or {}
    return notes if is_rendered(notes) else {}
