"""Build a store of settled sources quickly, as a first run and a refresh would have left it.

    python -m benchmarks.synthetic FOLDER 100000

A few real pages go through the real extractor, and their rows are copied with other ids and values. Only the
first `pages` sources have their evidence stored; use those for whatever reads a stored page.
"""

import argparse
import json
import random
from collections.abc import Iterator
from dataclasses import replace as with_fields
from pathlib import Path

from msgspec.structs import replace

from sitefacts.domain import sources
from sitefacts.domain.clock import DAY, Clock, timestamp
from sitefacts.domain.digests import content_hash, digest
from sitefacts.domain.records import Attempt
from sitefacts.domain.retrieval import Response
from sitefacts.domain.runs import Run
from sitefacts.domain.sources import Source
from sitefacts.domain.specs import Spec
from sitefacts.laptop.deployment import publish
from sitefacts.pipeline.core.datasets import save_settings
from sitefacts.pipeline.core.deliveries import Delivery
from sitefacts.pipeline.core.deployment import silent
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.members import members_write
from sitefacts.pipeline.core.results import Result, Settlement
from sitefacts.pipeline.core.versions import keep_extractor
from sitefacts.pipeline.runs.reconcile import reconcile
from sitefacts.pipeline.worker.work import read_delivery, result_of
from sitefacts.settings.dataset import Settings
from sitefacts.storage.counts.folding import fold_counts
from sitefacts.storage.local import open_local
from sitefacts.storage.protocols import Write
from sitefacts.storage.store import Store, run_name

DATASET = "default"


class _SetClock(Clock):
    time = 0.0

    def now(self) -> float:
        return self.time


def source_id(number: int, hosts: int = 50) -> str:
    return f"shop-{number % hosts:03}:item-{number:07}"


def build(folder: Path, count: int, *, hosts: int = 50, pages: int = 100) -> Store:
    """In the refresh, 5% of the prices move, 1% of the pages are doubtful, 1% fail and 0.5% are gone."""
    store, clock, now = open_local(folder, create=True), _SetClock(), Clock().now()
    builder = _Builder(with_fields(store, clock=clock), clock, hosts, pages)
    builder.run("first", count, now - DAY)
    builder.run("refresh", count, now - 3600)
    publish(store, DATASET, silent)
    return store


def _page(name: str, sku: str, price: str, shown: str) -> bytes:
    offer = {"@type": "Offer", "price": price, "priceCurrency": "EUR", "availability": "InStock"}
    product = {"@type": "Product", "name": name, "sku": sku, "brand": "Müller Armaturen", "offers": offer}
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{name}</title>'
        f'<script type="application/ld+json">{json.dumps(product)}</script></head><body><main><h1>{name}</h1>'
        f'<p class="price">€{shown}</p><p>In stock</p><button>Add to cart</button><p>SKU: {sku}</p>'
        "<p>Made by Müller Armaturen, of forged brass, for water and oil.</p></main></body></html>"
    ).encode()


class _Builder:
    def __init__(self, store: Store, clock: _SetClock, hosts: int, pages: int) -> None:
        self._store, self._clock, self._hosts, self._pages = store, clock, hosts, pages
        self._settings, self._random = Settings(), random.Random(1)
        self._settlement = Settlement(store, DATASET, self._settings)
        self._models: dict[str, tuple[Result, Attempt]] = {}
        save_settings(store, DATASET, self._settings)

    def run(self, name: str, count: int, start: float) -> None:
        store, run = self._store, Run(name, "command", start, "sealed", refresh=True, planned=count)
        store.table.commit(
            [
                store.runs(DATASET).put(name, run),
                store.run_order(DATASET).put(run_name(run), name),
                store.open_runs(DATASET).put(run_name(run), name),
            ]
        )
        for number in range(count):
            store.table.commit(list(self._settle(run, number)))
        fold_counts(store, DATASET)
        reconcile(store, DATASET, name)

    def _settle(self, run: Run, number: int) -> Iterator[Write]:
        store, name = self._store, source_id(number, self._hosts)
        self._clock.time = run.started_at + 1 + 1800 * number / run.planned
        stored = store.sources(DATASET).get(name)
        source = stored and stored.value
        if source is None:
            host = f"shop-{number % self._hosts:03}.example"
            url = f"https://{host}/{('products', 'p', 'catalog')[number % 3]}/ball-valve-{number}"
            spec = Spec(name, url, labels={"supplier": host[:8], "category": f"valves-{number % 7}"})
            source = Source(spec, host, self._settings.site(host).recipe_id)
            yield store.aliases(DATASET, url).put(name, True)
        source = replace(sources.preempt(source), attempts=1)
        result, attempt = self._result(source, number)
        attempt.seconds = {"retrieve": self._random.lognormvariate(-1.5, 0.6), "map": 0.004}
        yield members_write(store, DATASET, run.id, number + 1, {name: source.serving})
        yield from self._settlement.writes(stored, source, result, attempt)

    def _result(self, source: Source, number: int) -> tuple[Result, Attempt]:
        now, luck = self._clock.now(), number * 37 % 200 if source.page else None
        if luck in (1, 2):
            return Result("failed", "server_error", "The server answered 503."), Attempt(now, http_status=503)
        if luck == 3:
            return Result("gone", "not_found", "The server answered 404."), Attempt(now, http_status=404)
        kind = (
            "first" if luck is None else "doubtful" if luck in (4, 5) else "moved" if luck >= 190 else "same"
        )
        old, new = (f"{20 + number % 900 + rise}.{number % 100:02}" for rise in (0, 3))
        values = {
            "name": f"Ball valve V-{number}",
            "sku": f"V-{number}",
            "price": new if kind == "moved" else old,
        }
        body = _page(**values, shown=new if kind == "doubtful" else values["price"])
        if number >= self._pages and kind in self._models:
            return self._copy(kind, source, values, content_hash(body), old)
        job = Job(self._store, DATASET, self._settings, source, Attempt(now))
        delivery = Delivery(Response(source.spec.address, 200, body, content_type="text/html"), now)
        result = result_of(job, read_delivery(job, delivery))
        keep_extractor(self._store, DATASET, job.site)
        self._models[kind] = result, job.attempt
        return result, job.attempt

    def _copy(
        self, kind: str, source: Source, values: dict[str, str], page_hash: str, old_price: str
    ) -> tuple[Result, Attempt]:
        (result, attempt), url, now = self._models[kind], source.spec.address, self._clock.now()
        if record := result.held.best if result.held else result.record:
            provenance = replace(
                record.provenance,
                **dict.fromkeys(("requested_url", "final_url"), url),
                **dict.fromkeys(("retrieved_at", "extracted_at", "changed_at"), timestamp(now)),
                analyzed_urls=[url],
                title=values["name"],
                content_hash=page_hash,
            )
            subject = digest(source.spec.subject)
            record = replace(record, data=record.data | values, provenance=provenance, subject=subject)
        result = replace(
            result,
            page=replace(result.page, content_hash=page_hash, url=url, retrieved_at=now),
            record=result.record and record,
            held=result.held and replace(result.held, best=record),
            writes=[],
            differences={"price": (old_price, values["price"])} if kind == "moved" else {},
        )
        return result, replace(attempt, started_at=now, final_url=url, content_hash=page_hash)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("count", type=int)
    parser.add_argument("--hosts", type=int, default=50)
    arguments = parser.parse_args()
    build(arguments.folder, arguments.count, hosts=arguments.hosts)
