"""One dataset over some days: an upload, daily refreshes, and webhooks while a run is under way."""

import hmac
import json
import random
from collections import Counter
from decimal import Decimal

from sitefacts.domain.clock import HOUR, MINUTE
from sitefacts.pipeline.core.datasets import save_settings
from sitefacts.pipeline.paid.hooks import Hook, hooks
from sitefacts.pipeline.runs.summary import latest_runs
from sitefacts.settings.dataset import Settings
from sitefacts.storage.counts.ledger import Ledger
from testkit.aws import example_event
from testkit.simulation.shops import Shops

DATASET = "shop"

_HOOK, _MONITOR, _SECRET = "hook", "monitor", "secret"
_WEBHOOK_SECONDS = 47  # between two, so that they fall on every part of a tick
_MOST_WEBHOOKS_A_DAY = 60


class Scenario:
    def __init__(self, stack, size, settings=None):
        self.stack, self.size, self.start = stack, size, stack.timeline.time
        self.shops = Shops(stack.timeline, size, self.start)
        self.end = self.start + size.days * size.day_seconds - MINUTE  # just before another refresh is due
        self.rows_read = Counter()  # by command, the most
        self.longest_behind = 0.0  # the most seconds that a shift was seen to wait for its fold
        self.runs, self.usage = [], None  # once it has been played; the oldest run first
        self._settings = settings or {}
        self._chance = random.Random(0)
        stack.web.answer, stack.web.is_down = self.shops.answer, self.shops.is_down

    def play(self, progress=lambda: None):
        """Gives the problems, as sentences."""
        stack = self.stack
        stack.do(self._begin)
        stack.start(self._send_webhooks)
        stack.start(self._give_commands)
        while stack.timeline.time < self.end:
            stack.run(min(stack.timeline.time + HOUR / 4, self.end))
            progress()
        stack.stop()
        self.usage = stack.usage()
        found = stack.do(self._check) + stack.log.problems
        return [f"{problem} ({count:,} times)" for problem, count in found.items()]

    def _check(self):
        self._look()
        self.runs = list(latest_runs(self._store(), DATASET))[::-1]
        return Counter([*self._check_runs(), *self._check_records()])

    def _store(self):
        return self.stack.outputs.store()

    def _begin(self):
        store, tables = self._store(), self._settings
        refresh = {"refresh_every_hours": self.size.day_seconds / HOUR}
        settings = Settings.model_validate(tables | {"dataset": refresh | tables.get("dataset", {})})
        save_settings(store, DATASET, settings)
        store.table.commit([hooks(store).put(_HOOK, Hook(DATASET, "monitor", _MONITOR, _SECRET))])
        self.stack.upload(f"manifests/{DATASET}/sources.csv", self.shops.manifest())

    def _wait_for_refresh(self, day):
        timeline, store = self.stack.timeline, self._store()
        timeline.sleep(self.start + day * self.size.day_seconds - timeline.now())
        while not self._is_refreshing(store):
            timeline.sleep(10)

    def _is_refreshing(self, store):
        return any(not row.value.startswith("change-") for row in store.open_runs(DATASET).scan())

    def _send_webhooks(self):
        """From the second day on, for pages of small and large hosts in turn."""
        size, shops, store = self.size, self.shops, self._store()
        for day in range(1, size.days):
            self._wait_for_refresh(day)
            for number in range(_MOST_WEBHOOKS_A_DAY):
                pages = range(size.small_hosts) if number % 2 else range(size.small_hosts, size.sources)
                page = self._chance.choice(pages or range(size.sources))
                if shops.answers_all_day(page, day) and page not in shops.first_fetches:
                    self._send_webhook(page)
                self.stack.timeline.sleep(_WEBHOOK_SECONDS)
                if not self._is_refreshing(store):
                    break

    def _send_webhook(self, page):
        self.shops.announce_change(page)
        change = {"id": f"change-{page}", "monitor_id": _MONITOR, "url": self.shops.url_of(page)}
        body = json.dumps({"event": "change.detected", "id": f"event-{page}", "data": {"change": change}})
        now = int(self.stack.timeline.now())
        signature = hmac.digest(_SECRET.encode(), f"{now}.{body}".encode(), "sha256").hex()
        headers = {"x-context-signature": f"t={now},v1={signature}"}
        event = example_event("webhook") | {"headers": headers, "pathParameters": {"hook_id": _HOOK}}
        self.stack.functions["WebhookFunction"].invoke(event | {"body": body}, self._note_refusal)

    def _note_refusal(self, answer):
        if isinstance(answer, dict) and answer["statusCode"] != 200:
            self.stack.log.problems[f"A webhook was answered with {answer['statusCode']}."] += 1

    def _give_commands(self):
        """Every two minutes of each run."""
        timeline, store = self.stack.timeline, self._store()
        for day in range(self.size.days):
            self._wait_for_refresh(day)
            while self._is_refreshing(store):
                timeline.sleep(2 * MINUTE)
                self._look(" during a run")
                oldest = next(Ledger(store, DATASET).outbox.scan(), None)
                if oldest:
                    noted_at = int(oldest.name[:14], 16) / 1e6
                    self.longest_behind = max(self.longest_behind, timeline.now() - noted_at)

    def _look(self, when=""):
        process, dataset = self.stack.timeline.process, self.stack.dataset(DATASET)
        for name, command in {"status": dataset.status, "review list": dataset.review.groups}.items():
            before = process.rows_read
            command()
            self.rows_read[name + when] = max(self.rows_read[name + when], process.rows_read - before)

    def _check_runs(self):
        size = self.size
        whole = [run for run in self.runs if not run.urgent]
        if len(whole) != size.days:
            yield f"There were {len(whole)} runs of every source in {size.days} days."
        if len(self.runs) - len(whole) != len(self.shops.first_fetches):
            yield "Not every webhook made one run."
        for run in self.runs:
            if run.state != "finished":
                yield f"A run by {run.trigger} did not finish."
            elif sum(run.outcomes.values()) != (1 if run.urgent else size.sources + size.lists):
                yield f"The outcomes of a run by {run.trigger} do not add up: {run.outcomes}."
        if any(fetched is None for _, fetched in self.shops.first_fetches.values()):
            yield "A webhook's page was never fetched."

    def _check_records(self):
        shops, size, count = self.shops, self.size, 0
        for record in self.stack.dataset(DATASET).records():
            count += 1
            name = number = int(record["id"].rpartition("-")[2])
            if is_item := "listed_by" in record:
                name = int(record["listed_by"].rpartition("-")[2]), number
            price, said_at = shops.said.get(name, (None, self.start))
            if _amount(record["data"] and record["data"]["price"]) != _amount(price):
                yield f"A {record['status']} record ({record['reason']}) lacks the price last served."
            is_current = price is not None and shops.day_of(said_at) == size.days - 1
            if record["status"] == "fresh" and not is_current:
                yield "A record is fresh, though its site gave no price on the last day."
            if record["status"] != "fresh" and (is_item or shops.answers_all_day(number, size.days - 1)):
                yield f"A record is {record['status']} ({record['reason']}), though its site answers."
        if count != size.sources + size.lists * size.items:
            yield f"There are {count:,} records."


def _amount(text):
    return text and Decimal(text)
