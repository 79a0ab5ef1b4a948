"""One page, by the steps of a run, in a store that is thrown away."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from sitefacts.documents.kinds import OFFICE_KINDS, kind_of
from sitefacts.domain.errors import BadInput, SitefactsError
from sitefacts.domain.records import Attempt
from sitefacts.domain.retrieval import MAX_DOCUMENT_BYTES, Response, SourceFault
from sitefacts.domain.sources import Source, host_for
from sitefacts.domain.specs import Spec
from sitefacts.domain.verdicts import Doubt, Extraction
from sitefacts.html.page import Page
from sitefacts.lists.extractor import ListExtraction, read_whole
from sitefacts.lists.formats import shop_url
from sitefacts.lists.reader import read_list
from sitefacts.lists.results import ListPage
from sitefacts.manifests.formats import Flaw
from sitefacts.manifests.rows import read_spec
from sitefacts.pipeline.core.deliveries import Delivery
from sitefacts.pipeline.core.deployment import Deployment
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.polite_fetch import FetchSession, Visit
from sitefacts.pipeline.core.throttle import Deferred, paused_providers
from sitefacts.pipeline.reading.read import Reading
from sitefacts.pipeline.worker.receive import receive
from sitefacts.pipeline.worker.retrieve import retrieve
from sitefacts.pipeline.worker.work import read_delivery, retrieve_and_read
from sitefacts.settings.dataset import Settings
from sitefacts.settings.secrets import Secrets
from sitefacts.storage.folder import DiskFiles
from sitefacts.storage.local import open_local
from sitefacts.storage.protocols import Missing
from sitefacts.storage.store import Store

_Result = TypeVar("_Result")
_Opener = Callable[[], Store]


def try_page(
    url: str,
    settings: Settings,
    *,
    saved: Path | None = None,
    sku: str | None = None,
    variant: str | None = None,
    sign_ins: _Opener | None = None,
) -> Extraction:
    """With `saved`, that file stands for the server's answer and nothing is fetched."""
    try:
        spec = read_spec({"url": url, "sku": sku, "variant": variant})
        return _try(spec, settings, _as_response(saved, spec.address) if saved else None, sign_ins)
    except (Flaw, Missing) as error:
        raise BadInput(str(error)) from error


def _as_response(saved: Path, url: str) -> Response:
    body = DiskFiles().read(str(saved), MAX_DOCUMENT_BYTES)
    is_document = kind_of(body, None, saved.name) in ("pdf", "markdown", *OFFICE_KINDS)
    return Response(url, None, body, content_type=None if is_document else "text/html")


def try_list(
    address: str,
    settings: Settings,
    *,
    saved: Path | None,
    list_id: str | None,
    sign_ins: _Opener | None = None,
) -> ListExtraction:
    """The first page of a list, under the rules of `list_id`. `address` may be the `saved` file's name."""
    try:
        spec = read_spec({"id": list_id, "url" if "://" in address else "file": address, "many": True})
        body = DiskFiles().read(str(saved), MAX_DOCUMENT_BYTES) if saved else None
    except (Flaw, Missing) as error:
        raise BadInput(str(error)) from error
    site, shop = settings.site_of(spec, host_for(spec)), None
    try:
        page = _fetch(spec, settings, sign_ins) if body is None else Page(body, address)
    except SourceFault as fault:
        return read_whole(ListPage("unknown", refusal=Doubt(fault.reason, fault.detail or "")))
    if body is None and (url := shop_url(page)):
        with suppress(SourceFault):
            shop = _fetch(replace(spec, url=url), settings, sign_ins)
    return read_whole(read_list(page, site.recipe, site.list_rules, shop))


def _fetch(spec: Spec, settings: Settings, sign_ins: _Opener | None) -> Page:
    def fetch(job: Job, visit: Visit) -> Page:
        _, page = receive(job, retrieve(job, visit))
        assert page is not None  # a new source has no page on file
        return page

    return _in_scratch_store(spec, settings, fetch, sign_ins)


def _try(spec: Spec, settings: Settings, saved: Response | None, sign_ins: _Opener | None) -> Extraction:
    def read(job: Job, visit: Visit) -> Extraction:
        if saved:
            reading = read_delivery(job, Delivery(saved, job.store.clock.now()))
        else:
            reading = retrieve_and_read(job, visit)
        assert isinstance(reading, Reading)  # a new source has no verdict on file
        return reading.extraction

    try:
        return _in_scratch_store(spec, settings, read, sign_ins)
    except SourceFault as fault:
        return Extraction(outcome="rejected", reason=fault.reason, detail=fault.detail)


def _in_scratch_store(
    spec: Spec, settings: Settings, work: Callable[[Job, Visit], _Result], sign_ins: _Opener | None
) -> _Result:
    with scratch_store() as store, closing(FetchSession(sign_ins=sign_ins)) as session:
        return patiently(trial_job(store, settings, spec, os.environ.get), session, work)


@contextmanager
def scratch_store() -> Iterator[Store]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        yield open_local(Path(folder), create=True)


def store_for_sign_ins(deployment: Deployment, settings: Settings) -> _Opener | None:
    """A preview shares the sessions of runs. To sign in it makes the store, which counts the tries."""
    sites = settings.dataset.sites.values()
    if any(site.login for site in sites) or (any(site.signed_in for site in sites) and deployment.exists()):
        return partial(deployment.open, create=True)
    return None


def trial_job(store: Store, settings: Settings, spec: Spec, secret: Secrets) -> Job:
    source = Source(spec, host_for(spec), "", token=store.new_token())
    return Job(store, "preview", settings, source, Attempt(store.clock.now()), secret)


def patiently(
    job: Job, session: FetchSession, work: Callable[[Job, Visit], _Result], *, since: float = 0
) -> _Result:
    """Do the work, and wait where the site asks for that. A robots.txt from before `since` is read again."""
    store, settings = job.store, job.settings
    while True:
        try:
            with Visit(store, session, settings, job.holder, since) as visit:
                return work(job, visit)
        except Deferred as wait:
            for gate in paused_providers(store, settings.providers_in_use).values():
                raise SitefactsError(gate.message) from wait
            if wait.until - store.clock.now() > settings.fetch.timeout_seconds:
                raise SitefactsError("The site asks for a longer wait than timeout_seconds.") from wait
            store.clock.sleep(wait.until - store.clock.now())
            job.fetched = {name: got for name, got in job.fetched.items() if not isinstance(got, Deferred)}
