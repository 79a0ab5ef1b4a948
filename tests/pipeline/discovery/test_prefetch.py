"""Overlapping requests, on the real clock: a fake one has no answer that takes time."""

import math
import random
import threading
from contextlib import suppress
from dataclasses import replace

import pytest

from sitefacts.domain.clock import Clock
from sitefacts.pipeline.core.throttle import read_gate
from sitefacts.pipeline.discovery import prefetch
from sitefacts.pipeline.discovery.explorer import Explorer, new_frontier
from sitefacts.pipeline.discovery.survey import Survey
from sitefacts.settings.dataset import Settings
from sitefacts.settings.scope import Scope
from testkit.pages import CHALLENGE_PAGE
from testkit.web import Reply
from tests.pipeline.discovery.sites import XML, fetched, index, linking, urlset

PATHS = [f"/p{n}" for n in range(12)]


@pytest.fixture
def store(local_rig):
    return replace(local_rig.store, clock=Clock())


def explorer_of(store, site, connections=4, rate=1000, **scope):
    fetch = {
        "allow_networks": ["127.0.0.0/8"],
        "requests_per_second": rate,
        "connections_per_host": connections,
    }
    settings = Settings.model_validate({"fetch": fetch, "retry": {"attempts": 1, "first_delay_seconds": 60}})
    scopes = [Scope(url=site.url("/"), **{"crawl": True, **scope})]
    return Explorer(store, settings, scopes, new_frontier(scopes, store.clock.now()), {}.get)


def explore(store, site, overlap_until=math.inf, **options):
    """To the end, or to the first wait."""
    with explorer_of(store, site, **options) as explorer:
        while explorer.frontier.tasks and explorer.step(overlap_until) is None:
            pass
    return Survey(explorer.frontier)


class Company:
    """Answers only once `size` requests are there together, and notes the most that ever were."""

    def __init__(self, size, reply):
        self._barrier, self._reply, self._lock = threading.Barrier(size, timeout=5), reply, threading.Lock()
        self._present = self.most = 0

    def __call__(self, request):
        with self._lock:
            self._present += 1
            self.most = max(self.most, self._present)
        with suppress(threading.BrokenBarrierError):
            self._barrier.wait()
        self._barrier.abort()
        with self._lock:
            self._present -= 1
        return self._reply(request)


def serve_pages(site, handler):
    site.serve("/", linking(*PATHS))
    for path in PATHS:
        site.handle(path, handler)


def test_pages_use_every_connection_and_no_more(store, site):
    serve_pages(site, company := Company(3, lambda _: Reply(linking())))
    assert explore(store, site, connections=3).report.complete
    assert company.most == 3
    assert fetched(site) == dict.fromkeys(["/", *PATHS], 1)
    assert not read_gate(store, site.host).slots


def test_sitemaps_overlap_too(store, site):
    site.serve("/sitemap.xml", index(*(f"{path}.xml" for path in PATHS)), headers=XML)
    company = Company(4, lambda request: Reply(urlset(request.path.removesuffix(".xml")), headers=XML))
    for path in PATHS:
        site.handle(f"{path}.xml", company)
    assert explore(store, site, crawl=False).report.discovered == len(PATHS)
    assert company.most == 4


def test_overlapping_requests_keep_the_pace(store, site):
    serve_pages(site, lambda _: Reply(linking()))
    began = store.clock.now()
    explore(store, site, rate=50)
    assert store.clock.now() - began >= (len(site.requests) - 1) / 50


@pytest.mark.parametrize("seed", range(4))
def test_what_is_found_does_not_depend_on_the_order_of_the_answers(store, site, seed):
    chance, paths = random.Random(seed), [f"/p{n}" for n in range(40)]
    replies = {"/": Reply(linking(*paths[:8]))}
    for path in paths:
        page = Reply(linking(*chance.sample(paths, 3), text=path))
        moved = Reply("", 301, {"Location": chance.choice(paths)})
        replies[path] = chance.choice([page, page, page, moved, moved, Reply("", 404)])
    site.serve("/robots.txt", "User-agent: *\nDisallow: /p13")
    bounds = {"max_pages": 25, "max_depth": 3, "exclude": ["/p2$"]}
    for path, reply in replies.items():
        site.handle(path, lambda _, reply=reply: reply)
    alone = explore(store, site, overlap_until=0, **bounds)
    for path, reply in replies.items():
        site.handle(path, lambda _, reply=reply: site.stopped.wait(chance.random() / 100) or reply)
    together = explore(store, site, connections=8, **bounds)
    assert list(together.rows()) == list(alone.rows())
    assert (together.report.gaps, together.report.left_out) == (alone.report.gaps, alone.report.left_out)
    assert not {"/p13", "/p2"} & fetched(site).keys()


def test_nothing_is_begun_that_could_not_be_read_by_the_deadline(store, site):
    serve_pages(site, lambda _: Reply(linking()))
    with explorer_of(store, site) as explorer:
        while "/p0" not in fetched(site):
            explorer.step(overlap_until=store.clock.now())
    assert fetched(site).keys() == {"/", "/p0"}


@pytest.mark.parametrize(
    "reply", [Reply("", 503), Reply(CHALLENGE_PAGE), Reply("", 429, {"Retry-After": "600"})]
)
def test_a_host_that_fails_or_refuses_closes_its_gate(store, site, reply):
    serve_pages(site, lambda _: reply)
    assert not explore(store, site, connections=2).report.finished
    assert read_gate(store, site.host).open_until > store.clock.now()
    assert fetched(site).total() <= 6


def test_faults_between_good_pages_are_no_outage(store, site):
    serve_pages(
        site, Company(12, lambda request: Reply(linking(), 503 if int(request.path[2:]) % 2 else 200))
    )
    assert explore(store, site, connections=12).report.finished
    assert read_gate(store, site.host).opened_at is None


def test_an_interrupt_waits_for_no_answer_and_frees_the_slots(store, site):
    stalled = threading.Semaphore(0)
    serve_pages(site, lambda _: stalled.release() or (site.stopped.wait() and Reply()))
    site.serve("/p0", linking())
    with suppress(KeyboardInterrupt), explorer_of(store, site) as explorer:
        while "/p0" not in fetched(site):
            explorer.step()
        assert all(stalled.acquire(timeout=5) for _ in range(4))
        raise KeyboardInterrupt
    assert not read_gate(store, site.host).slots


def test_large_answers_end_the_overlap_and_lose_nothing(store, site, monkeypatch):
    monkeypatch.setattr(prefetch, "_LARGE_BYTES", 10)
    serve_pages(site, Company(4, lambda _: Reply(linking())))
    assert explore(store, site).report.discovered == 1 + len(PATHS)
    assert fetched(site).total() == 1 + len(PATHS) + 3  # of the first four, only one was kept
