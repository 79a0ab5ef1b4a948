"""Random schedules of lost, doubled and reordered tickets, killed workers and URLs that change in flight."""

import itertools
import tempfile
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from sitefacts.domain.retrieval import Response
from sitefacts.domain.sources import TICKET_SECONDS
from sitefacts.pipeline.core.polite_fetch import FetchSession
from sitefacts.pipeline.runs.advance import finish_open_runs
from sitefacts.storage.local import open_local
from testkit.pages import product_page
from tests.harness import Killed, Rig

IDS = st.sampled_from(["a", "b"])
PLACES = st.integers(0, 50)


class Shop(FetchSession):
    """Each answer costs a cent more than the last, so a price tells which fetch it came from."""

    def __init__(self):
        super().__init__()
        self.cents = itertools.count(10_000)
        self.fetched = {}  # URL by price
        self.broken = False

    def client(self, allow_networks):
        return self

    def fetch(self, request, *, permit):
        with permit(request.url):
            if request.url.endswith("/robots.txt") or self.broken:
                return Response(request.url, 404 if request.url.endswith("/robots.txt") else 500, b"")
            price = f"{next(self.cents) / 100:.2f}"
            self.fetched[price] = request.url
            return Response(request.url, 200, product_page(price).encode(), content_type="text/html")


class Schedules(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.rig, self.shop = Rig(open_local(Path(self.folder.name), create=True)), Shop()
        self.rig.worker = replace(self.rig.worker, session=self.shop)
        self.urls = {name: f"https://shop.example/{name}/0" for name in "ab"}
        self.tickets, self.runs = [], [self.rig.start(self.urls)]
        self.owed = {}  # by id: how many fetches had been made when it was last asked for
        self.checked = set()

    @rule(name=IDS)
    def refresh(self, name):
        self.runs.append(self.rig.start({name: self.urls[name]}, refresh=True))
        self.owed[name] = len(self.shop.fetched)

    @rule(name=IDS)
    def change_url(self, name):
        self.check_new_observations()
        self.urls[name] = f"https://shop.example/{name}/{len(self.runs)}"
        self.runs.append(self.rig.start({name: self.urls[name]}))
        self.owed[name] = len(self.shop.fetched)

    @rule()
    def tick(self):
        self.tickets += self.rig.dispatch()
        finish_open_runs(self.rig.store, "default")

    @rule(seconds=st.sampled_from([30, TICKET_SECONDS + 1]))
    def wait(self, seconds):
        self.rig.clock.sleep(seconds)
        self.tick()

    @rule(broken=st.booleans())
    def set_weather(self, broken):
        self.shop.broken = broken

    @precondition(lambda self: self.tickets)
    @rule(place=PLACES)
    def lose(self, place):
        self.tickets.pop(place % len(self.tickets))

    @precondition(lambda self: self.tickets)
    @rule(
        place=PLACES,
        again=st.booleans(),
        meanwhile=st.sampled_from(["", "kill", "refresh", "move", "overtake"]),
    )
    def deliver(self, place, again, meanwhile):
        ticket = self.tickets[place % len(self.tickets)]
        if not again:
            self.tickets.remove(ticket)
        pending = [meanwhile]

        @contextmanager
        def after_the_fetch(_):
            self.interfere(pending.pop() if pending else "", ticket.source_id)
            yield

        with suppress(Killed):
            replace(self.rig.worker, parsing=after_the_fetch).work(ticket)

    def interfere(self, how, name):
        if how == "kill":
            raise Killed
        if how == "refresh":
            self.refresh(name)
        if how == "move":
            self.change_url(name)
        if how == "overtake":
            self.rig.clock.sleep(TICKET_SECONDS + 1)
            for ticket in self.rig.dispatch():
                self.rig.worker.work(ticket)

    @invariant()
    def check_new_observations(self):
        for name in "ab":
            prices = [each["data"]["price"] for each in self.rig.history(name)]
            assert prices == sorted(set(prices)), "a fetch was stored twice, or over a newer one"
            for price in set(prices) - self.checked:
                assert self.shop.fetched[price] == self.urls[name], "a page of an old URL was stored"
            self.checked |= set(prices)
            assert prices[-1:] == [data["price"] for data in [self.rig.record(name)["data"]] if data]

    @invariant()
    def check_sources(self):
        for source in map(self.rig.source, "ab"):
            assert (source.due_at is None) == (source.settled == source.wanted) == (source.phase == "idle")
            assert 0 <= source.attempts <= 3

    def teardown(self):
        try:
            self.shop.broken = False
            self.rig.drain()
            self.check_new_observations()
            for summary in map(self.rig.summary, self.runs):
                assert (summary.finished, summary.outcomes["pending"]) == (True, 0)
                assert sum(summary.outcomes.values()) == summary.total
            for name, fetches in self.owed.items():
                if (record := self.rig.record(name))["status"] == "fresh":
                    assert list(self.shop.fetched).index(record["data"]["price"]) >= fetches
        finally:
            self.rig.store.table.close()
            self.folder.cleanup()


TestSchedules = Schedules.TestCase
TestSchedules.settings = settings(max_examples=80, stateful_step_count=30)
