"""The real pipeline in one thread, on any back end, with a clock that the test moves."""

import json
import math
from dataclasses import replace

import msgspec

from sitefacts.domain.runs import Entry
from sitefacts.domain.sources import Ticket
from sitefacts.domain.specs import Spec
from sitefacts.pipeline.core import records
from sitefacts.pipeline.core.datasets import save_settings
from sitefacts.pipeline.core.evidence import SourcePages
from sitefacts.pipeline.runs.advance import finish_open_runs, plan_open_runs
from sitefacts.pipeline.runs.dispatch import Dispatcher
from sitefacts.pipeline.runs.inputs import freeze
from sitefacts.pipeline.runs.plan import new_run_id, start_run
from sitefacts.pipeline.runs.summary import find_run, summarize
from sitefacts.pipeline.runs.tickets import Queues
from sitefacts.pipeline.worker.work import Worker
from sitefacts.settings.dataset import Settings
from testkit.clock import FakeClock


class Killed(BaseException):
    """Stands for the death of a worker's process."""


class ListQueue:
    def __init__(self, clock):
        self.clock = clock
        self.waiting = []  # the time at which each becomes visible, and its body

    def send(self, messages):
        self.waiting += [(self.clock.now() + message.delay, message.body) for message in messages]

    def backlog(self):
        return len(self.waiting)

    @property
    def bodies(self):
        return [json.loads(body) for _, body in self.waiting]


class Rig:
    def __init__(self, store, name="default"):
        self.clock = store.clock if isinstance(store.clock, FakeClock) else FakeClock()
        self.dead_letters = ListQueue(self.clock)
        self.store = replace(store, clock=self.clock, dead_letters=self.dead_letters)
        self.name = name
        self.queue = ListQueue(self.clock)
        self.secrets = {}
        self.worker = Worker(self.store, secret=self.secrets.get)
        self.configure()

    def configure(self, *, fetch=None, **tables):
        """Tables as in sitefacts.toml, with `dataset` for the dataset's own. Loopback is allowed."""
        fetch = {"allow_networks": ["127.0.0.0/8"], **(fetch or {})}
        save_settings(self.store, self.name, Settings.model_validate({"fetch": fetch, **tables}))

    def start(self, sources=None, *, refresh=False, urgent=False, run_id=None):
        """Start and plan a run. `sources` maps ids to URLs, or is a list of specs."""
        specs = [Spec(name, url) for name, url in sources.items()] if isinstance(sources, dict) else sources
        entries = None if specs is None else freeze(Entry(spec.id, spec) for spec in specs)
        run_id = run_id or new_run_id(self.store)
        run = start_run(
            self.store, self.name, run_id, trigger="test", entries=entries, refresh=refresh, urgent=urgent
        )
        plan_open_runs(self.store, self.name, secret=self.secrets.get)
        return run.id

    def dispatch(self):
        """One pass of the dispatcher. Gives the tickets that it sent, whatever their delay."""
        dispatcher = Dispatcher(self.store, self.name, Queues(self.queue))
        dispatcher.dispatch_all(dispatcher.awake_hosts())
        sent, self.queue.waiting = sorted(self.queue.waiting), []
        self.visible_at = {body: at for at, body in sent}
        return [msgspec.json.decode(body, type=Ticket) for _, body in sent]

    def work(self, ticket):
        self.clock.sleep(self.visible_at.get(msgspec.json.encode(ticket).decode(), 0) - self.clock.now())
        return next(iter(self.worker.work(ticket)), None)

    def drain(self, *, patience=math.inf):
        """Tick until no run is open, or until `patience` seconds have passed on the clock."""
        deadline, idle = self.clock.now() + patience, 0
        for _ in range(2000):
            plan_open_runs(self.store, self.name, secret=self.secrets.get)
            tickets = self.dispatch()
            for ticket in tickets:
                self.work(ticket)
            if finish_open_runs(self.store, self.name) or self.clock.now() > deadline:
                return
            idle = 0 if tickets else idle + 1
            self.clock.sleep(min(4 * 2**idle, 3600))
        raise AssertionError("The runs never finished.")

    def summary(self, run_id):
        return summarize(self.store, self.name, find_run(self.store, self.name, run_id))

    def outcomes(self, run_id):
        return {outcome: count for outcome, count in self.summary(run_id).outcomes.items() if count}

    def run(self, sources=None, *, refresh=False):
        """A whole run. Gives the outcomes that occurred, with their counts."""
        run_id = self.start(sources, refresh=refresh)
        self.drain()
        return self.outcomes(run_id)

    def source(self, source_id):
        return self.store.sources(self.name).value(source_id)

    def record(self, source_id):
        return next(records.records(self.store, self.name, [self.store.sources(self.name).get(source_id)]))

    def history(self, source_id):
        return records.history(self.store, self.name, source_id)

    def pages(self, source_id):
        return SourcePages(self.store, self.name, source_id)

    def page_blob(self, source_id):
        """The key of the blob that the source's latest page needs."""
        source = self.source(source_id)
        return self.pages(source_id).blob_of(source.spec.address, source.page.content_hash)

    def attempts(self, source_id):
        return [row.value for row in self.store.attempts(self.name, source_id).scan()]
