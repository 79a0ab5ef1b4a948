"""Looking at a page as a run would fetch it, without keeping it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from sitefacts.domain.errors import SitefactsError
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.specs import Spec
from sitefacts.domain.urls import host_of
from sitefacts.domain.verdicts import Extraction
from sitefacts.extraction.extractor import extract
from sitefacts.html.page import Page
from sitefacts.lists.cards.reader import PRODUCT_PAGE
from sitefacts.lists.formats import format_of
from sitefacts.lists.reader import read_list
from sitefacts.lists.results import Entry, ListPage
from sitefacts.pipeline.core.deployment import Progress
from sitefacts.pipeline.core.job import Job, errors_as_faults
from sitefacts.pipeline.core.polite_fetch import FetchSession, Visit
from sitefacts.pipeline.core.rendering import is_rendered
from sitefacts.pipeline.core.throttle import read_gate
from sitefacts.pipeline.reading.items import Parsed
from sitefacts.pipeline.worker import expanding
from sitefacts.pipeline.worker.preview import patiently, trial_job
from sitefacts.pipeline.worker.receive import receive
from sitefacts.pipeline.worker.retrieve import retrieve, retrieve_rendered
from sitefacts.settings.dataset import Settings, SiteSettings
from sitefacts.settings.secrets import Secrets
from sitefacts.storage.store import Store

_Result = TypeVar("_Result")

_MOST_TRIES = 2  # a person is waiting
_LONGEST_PAUSE = 2.0  # seconds between them
_NO_RECORD = ("not_a_product", "nothing_found", "rules_needed")


@dataclass
class Look:
    """A page or a file, read both as a list and as one record."""

    page: Page
    site: SiteSettings
    shop: Page | None = None
    is_rendered: bool = False

    @cached_property
    def listed(self) -> ListPage:
        with errors_as_faults():
            listed = read_list(self.page, self.site.recipe, self.site.list_rules, self.shop)
            return replace(listed, entries=list(listed.entries))

    @cached_property
    def entries(self) -> dict[str, Entry]:
        return {entry.key: entry for entry in self.listed.entries}

    @cached_property
    def record(self) -> Extraction:
        page = self.page
        with errors_as_faults():
            return extract(page.body, page.url, recipe=self.site.recipe, content_type=page.content_type)

    @property
    def is_web_page(self) -> bool:
        return format_of(self.page) == "web page"

    @property
    def is_list(self) -> bool:
        if self.listed.format == PRODUCT_PAGE or self.site.recipe.record_schema == "none":
            return False
        is_one_thing = self.is_web_page and not self.site.recipe.reads_product and len(self.entries) < 2
        return bool(self.listed.question) or (bool(self.entries) and not is_one_thing)

    @property
    def is_record(self) -> bool:
        """Whether it is one thing of the dataset's kind, even if a person would have to look at it."""
        if self.is_list or not self.is_web_page:
            return False
        return self.record.outcome != "rejected" and self.record.reason not in _NO_RECORD

    @property
    def needs_scripts(self) -> bool:
        if not self.is_web_page or self.is_list:
            return False
        refusal = self.listed.refusal
        return "needs_javascript" in (refusal and refusal.reason, self.record.reason)


class Prober:
    """Each request passes the guard, robots.txt and the pace. A failure raises SourceFault."""

    def __init__(
        self, store: Store, session: FetchSession, settings: Settings, secret: Secrets, progress: Progress
    ) -> None:
        self.store, self.settings, self.secret, self.progress = store, settings, secret, progress
        self._session = session
        self._began = store.clock.now()
        self._count = 0
        self._hosts: set[str] = set()

    def look(self, url: str, list_id: str = "", *, render: bool = True) -> Look:
        """With `render`, a page that needs scripts, or has more to load, comes from the fallback."""

        def fetch(job: Job, visit: Visit) -> Look:
            look = _received(job, receive(job, retrieve(job, visit))[1])
            wants_more = render and (look.needs_scripts or _may_have_more(job, look))
            if wants_more and (rendered := retrieve_rendered(job, visit)):
                return _received(job, receive(job, rendered)[1])
            return look

        self._count += 1
        self.progress("Look", self._count - 1, self._count)
        try:
            return self._visit(Spec(list_id, url, many=True), fetch)
        except SourceFault as fault:
            if not fault.transient or self.settings.retry.attempts < _MOST_TRIES:
                raise
        self.store.clock.sleep(min(self.settings.retry.first_delay_seconds, _LONGEST_PAUSE))
        return self._visit(Spec(list_id, url, many=True), fetch)

    def try_look(self, url: str) -> Look | None:
        with suppress(SourceFault):
            look = self.look(url)
            look.is_record  # noqa: B018 - a page that trips a reader counts as failed
            return look
        return None

    def allows(self, url: str) -> bool:
        return self._visit(Spec("", url), lambda _, visit: visit.robots(url).allows(url))

    def seconds_for(self, url: str, requests: int) -> float:
        host = host_of(url)
        return round(requests * read_gate(self.store, host).interval(self.settings.site(host).pace), 1)

    def rest(self) -> None:
        """Wait until each host is due for a request, for a run that knows nothing of ours."""
        now, settings = self.store.clock.now(), self.settings
        due = (read_gate(self.store, host).next_start(settings.site(host).pace, now) for host in self._hosts)
        self.store.clock.sleep(min(max(due, default=now) - now, settings.fetch.timeout_seconds))

    def _visit(self, spec: Spec, work: Callable[[Job, Visit], _Result]) -> _Result:
        self._hosts.add(host_of(spec.address))
        job = trial_job(self.store, self.settings, spec, self.secret)
        try:
            return patiently(job, self._session, work, since=self._began)
        except SourceFault:
            raise
        except SitefactsError as error:
            raise SourceFault("host_paused", str(error)) from error


def _received(job: Job, page: Page | None) -> Look:
    assert page is not None  # a new source has no page on file
    return Look(page, job.site, is_rendered=is_rendered(job.attempt.provider))


def _may_have_more(job: Job, look: Look) -> bool:
    if not (look.is_web_page and look.is_list):
        return False
    entries = {key: [entry] for key, entry in look.entries.items()}
    return expanding.may_have_more(job, Parsed(look.page, look.listed, entries))
