"""One page, by the steps of a run, in a store that is thrown away."""

import tempfile
from contextlib import closing
from pathlib import Path

from sitefacts.documents.kinds import kind_of
from sitefacts.domain.errors import BadInput, SitefactsError
from sitefacts.domain.records import Attempt
from sitefacts.domain.retrieval import MAX_DOCUMENT_BYTES, Response, SourceFault
from sitefacts.domain.sources import Source, host_for
from sitefacts.domain.specs import Spec
from sitefacts.domain.verdicts import Extraction
from sitefacts.manifests.formats import Flaw
from sitefacts.manifests.rows import read_spec
from sitefacts.pipeline.core.deliveries import Delivery
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.polite_fetch import FetchSession, Visit
from sitefacts.pipeline.core.throttle import Deferred, paused_providers
from sitefacts.pipeline.reading.read import Reading
from sitefacts.pipeline.worker.work import read_delivery, retrieve_and_read
from sitefacts.settings.dataset import Settings
from sitefacts.storage.folder import DiskFiles
from sitefacts.storage.local import open_local
from sitefacts.storage.protocols import Missing


def try_page(
    url: str,
    settings: Settings,
    *,
    saved: Path | None = None,
    sku: str | None = None,
    variant: str | None = None,
) -> Extraction:
    """With `saved`, that file stands for the server's answer and nothing is fetched."""
    try:
        spec = read_spec({"url": url, "sku": sku, "variant": variant})
        return _try(spec, settings, _as_response(saved, spec.address) if saved else None)
    except (Flaw, Missing) as error:
        raise BadInput(str(error)) from error


def _as_response(saved: Path, url: str) -> Response:
    body = DiskFiles().read(str(saved), MAX_DOCUMENT_BYTES)
    is_document = kind_of(body, None, saved.name) in ("pdf", "markdown")
    return Response(url, None, body, content_type=None if is_document else "text/html")


def _try(spec: Spec, settings: Settings, saved: Response | None) -> Extraction:
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        closing(FetchSession()) as session,
    ):
        store = open_local(Path(folder), create=True)
        source = Source(spec, host_for(spec), "", token=store.new_token())
        job = Job(store, "preview", settings, source, Attempt(store.clock.now()))
        while True:
            try:
                if saved:
                    reading = read_delivery(job, Delivery(saved, store.clock.now()))
                else:
                    reading = retrieve_and_read(job, Visit(store, session, settings, job.holder, 0))
                assert isinstance(reading, Reading)  # a new source has no verdict on file
                return reading.extraction
            except SourceFault as fault:
                return Extraction(outcome="rejected", reason=fault.reason, detail=fault.detail)
            except Deferred as wait:
                for gate in paused_providers(store, settings.providers_in_use).values():
                    raise SitefactsError(gate.message) from wait
                if wait.until - store.clock.now() > settings.fetch.timeout_seconds:
                    raise SitefactsError("The site asks for a longer wait than timeout_seconds.") from wait
                store.clock.sleep(wait.until - store.clock.now())
