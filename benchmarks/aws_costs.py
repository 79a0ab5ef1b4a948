"""What the stack costs: the real handlers' requests on the simulated stack, at list prices.

python -m benchmarks.aws_costs DATA [PAGES] [--only few|own|list|idle] [NAME=VALUE ...]
"""

import argparse
import re
from collections import Counter
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from isal import igzip

import sitefacts
from benchmarks import sdk_cpu
from benchmarks.aws_prices import MONTH, in_dollars, listing, storage
from benchmarks.lists import price_list
from benchmarks.pages import product_pages
from benchmarks.storage import with_tokens
from sitefacts.domain.clock import DAY, HOUR, MINUTE
from sitefacts.pipeline.core.datasets import save_settings
from sitefacts.pipeline.runs.summary import latest_runs, summarize
from sitefacts.settings.dataset import Settings
from testkit.simulation.stack import START, SimulatedStack, simulated_stack
from testkit.simulation.usage import Usage
from testkit.simulation.web import Answer

DATASET = "shop"
FEW_HOSTS = 5

_AFTERMATH = 15 * MINUTE  # in which hosts fall asleep, and the day's sweep is made
_MONTHLY = {
    "alarms": "AWS::CloudWatch::Alarm",
    "dashboards": "AWS::CloudWatch::Dashboard",
    "secrets": "AWS::SecretsManager::Secret",
}


class Page(NamedTuple):
    before: bytes
    after: bytes  # with another price


def pages_with_two_prices(data: Path) -> list[Page]:
    """The real pages that are accepted as they are, and also with one added to their price."""
    pages = []
    for _, body in product_pages(data):
        if (price := _accepted_price(body)) is None:
            continue
        whole, _, cents = f"{price.normalize():f}".partition(".")
        if int(whole) >= 10 and not whole.endswith("9"):
            amount = rb"(?<![\d.,])%s(?=[.,]%s|\b)" % (whole.encode(), cents.encode())
            after = re.sub(amount, b"%d" % (int(whole) + 1), body)
            if _accepted_price(after) == price + 1:
                pages.append(Page(body, after))
    return pages


def _accepted_price(body: bytes) -> Decimal | None:
    found = sitefacts.extract(body, "https://shop-0.example/products/0")
    return Decimal(found.data["price"]) if found.outcome == "accepted" and found.data["price"] else None


class Idle(NamedTuple):
    """What a stack with a dataset uses by itself."""

    each_second: Usage
    metrics: set[str]


class Bill:
    def __init__(self, stack: SimulatedStack, idle: Idle) -> None:
        self.stack, self._idle = stack, idle
        self.day = 0

    def run(self, day: int, manifest: str | None = None) -> tuple[Usage, Counter, dict]:
        """Upload it, or wait for the day's refresh. Gives what that adds to an idle stack's usage."""
        stack, self.day = self.stack, day
        stack.skip(START + day * DAY)
        began, used, stored = stack.timeline.time, stack.usage(), storage(stack)
        rows, metrics = stack.table.items.stored.copy(), stack.log.metric_hours.copy()
        if manifest:
            stack.do(lambda: stack.upload(f"manifests/{DATASET}/sources.csv", manifest.encode()))
        stack.run(began + 6 * MINUTE)
        while not (summary := stack.do(self._latest)).finished:
            stack.run(stack.timeline.time + MINUTE)
        stack.run(stack.timeline.time + _AFTERMATH)
        if stack.log.problems:
            raise RuntimeError("\n".join(stack.log.problems))
        usage = stack.usage().plus(used, -1).plus(self._idle.each_second, began - stack.timeline.time)
        usage.billed.update(storage(stack) - stored)
        sent = stack.log.metric_hours - metrics
        usage.billed["metric hours"] = sum(name not in self._idle.metrics for name, _ in sent)
        return usage, stack.table.items.stored - rows, summary.outcomes

    def _latest(self):
        store = self.stack.outputs.store()
        return summarize(store, DATASET, next(latest_runs(store, DATASET)))


def show_run(name: str, usage: Usage, stored: Counter, outcomes: dict) -> None:
    count, dollars = sum(outcomes.values()), in_dollars(+usage.billed)
    seconds = usage.billed["GB-seconds"] / count
    print(f"1,000 {name}: ${dollars.total() * 1000 / count:.4f}   ({listing(Counter(outcomes), places=0)})")
    print(f"  dollars: {listing(dollars, count / 1000, places=4)}")
    print(f"  For each: {1000 * usage.cpu / count:.1f} ms of CPU, {seconds:.3f} GB-seconds")
    for title, amounts in {
        "requests": usage.requests,
        "write units": usage.writes,
        "read units": usage.reads,
    }.items():
        print(f"  {(+amounts).total() / count:.1f} {title}: {listing(+amounts, count)}")
    print(f"  {stored.total() / count:,.0f} bytes of rows: {listing(stored, count, places=0)}", flush=True)


def show_pages(bill: Bill, pages: list[Page], count: int, hosts: int) -> None:
    def answer(host: str, path: str) -> Answer:
        number = int(path.rpartition("-")[2])
        body = with_tokens(pages[number % len(pages)][bill.day > 0], number, bill.day)
        return Answer(igzip.compress(body, 2), encoding=b"gzip")

    bill.stack.web.answer = answer
    lines = (
        f"supplier-a:valve-{number},https://shop-{number % hosts}.example/products/ball-valve-{number}\n"
        for number in range(count)
    )
    where = f"on {hosts} hosts" if hosts < count else "on a host each"
    show_run(f"new pages {where}", *bill.run(0, "id,url\n" + "".join(lines)))
    show_run(f"changed pages {where}", *bill.run(1))
    show_run(f"unchanged pages {where}", *bill.run(2))


def show_list(bill: Bill, count: int) -> None:
    _serve_list(bill.stack, count)
    show_run("new items of a list", *bill.run(0, _LIST_MANIFEST))
    show_run("unchanged items of a list", *bill.run(1))


_LIST_MANIFEST = "id,url,many\nsupplier-a,https://supplier.example/prices.csv,yes\n"


def _serve_list(stack: SimulatedStack, count: int) -> None:
    body = price_list(count, raised=False).encode()
    stack.web.answer = lambda host, path: Answer(body, content_type=b"text/csv")


def measure_idle(stack: SimulatedStack, count: int) -> Idle:
    """Of a dataset of so many records that is not refreshed: some hours of its ticks, and a day's sweep."""
    settings = Settings.model_validate({"dataset": {"refresh_every_hours": 0}})
    stack.do(lambda: save_settings(stack.outputs.store(), DATASET, settings))
    _serve_list(stack, count)
    stack.do(lambda: stack.upload(f"manifests/{DATASET}/sources.csv", _LIST_MANIFEST.encode()))
    stack.run(START + HOUR / 2)
    stack.skip(START + DAY - HOUR / 2)
    stack.run(START + DAY)
    stack.log.metric_hours.clear()
    first = stack.usage()
    stack.run(START + DAY + HOUR)  # with the sweep
    second = stack.usage()
    stack.run(START + DAY + 2 * HOUR)
    hour = stack.usage().plus(second, -1)
    metrics = {name for name, _ in stack.log.metric_hours}
    sweep = second.plus(first, -1).plus(hour, -1)

    month = Usage().plus(hour, MONTH / HOUR).plus(sweep, MONTH / DAY)
    month.billed.update({name: len(stack.resources(kind)) for name, kind in _MONTHLY.items()})
    month.billed.update(storage(stack) + Counter({"metric hours": len(metrics) * MONTH / HOUR}))
    dollars = in_dollars(+month.billed)
    print(f"An idle month with {count:,} records: ${dollars.total():.2f}: {listing(dollars)}")
    print(f"  A day's sweep: ${in_dollars(+sweep.billed).total():.4f}: {listing(+sweep.requests, places=0)}")
    print(f"  An hour: {listing(+hour.requests, places=0)}\n  read units: {listing(+hour.reads, places=0)}")
    return Idle(Usage().plus(hour, 1 / HOUR), metrics)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("pages", type=int, nargs="?", default=1000)
    parser.add_argument("parameters", nargs="*", help="of the template, as NAME=VALUE")
    parser.add_argument("--only", choices=["few", "own", "list", "idle"], help="hosts, or one of the rest")
    given = parser.parse_intermixed_args()
    parameters, cpu = dict(each.split("=", 1) for each in given.parameters), sdk_cpu.measure()
    with simulated_stack(parameters, cpu) as stack:
        idle = measure_idle(stack, given.pages)
    if given.only in (None, "list"):
        with simulated_stack(parameters, cpu) as stack:
            show_list(Bill(stack, idle), given.pages)
    hosts = {"few": FEW_HOSTS, "own": given.pages}
    if chosen := [count for name, count in hosts.items() if given.only in (None, name)]:
        pages = pages_with_two_prices(given.data)
        size = sum(len(page.before) for page in pages) // len(pages)
        print(f"{len(pages)} real pages, of {size:,} bytes on average")
        for count in chosen:
            with simulated_stack(parameters, cpu) as stack:
                show_pages(Bill(stack, idle), pages, given.pages, count)


if __name__ == "__main__":
    main()
