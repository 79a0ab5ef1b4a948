"""The worker's cold import, and what the stack costs: the real handlers' requests at list prices.

python -m benchmarks.aws_costs
"""

import io
import os
import platform
import random
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, redirect_stdout
from pathlib import Path

from benchmarks.aws_meter import Meter
from sitefacts.demo.shop import Product
from sitefacts.domain.clock import DAY, HOUR, MINUTE
from testkit.aws import schedule_event
from testkit.cloud import metrics_in, moto_cloud
from testkit.template import functions, resources, template
from testkit.web import Site

ROOT = Path(__file__).parents[1]
SOURCES = 200  # moto copies its table for each transaction, so its time grows with the square of this
HOSTS = 100
MONTH = 730 * 3600

# USD for one, in us-east-1, with no free tier.
PRICES = {
    "write units": 0.625e-6,
    "read units": 0.125e-6,
    "S3 writes": 5e-6,
    "S3 reads": 0.4e-6,
    "S3 deletes": 0,
    "SQS requests": 0.4e-6,
    "events": 1e-6,
    "secret reads": 5e-6,
    "invocations": 0.2e-6,
    "GB-seconds": 13.3334e-6,
    "log bytes": 0.5e-9,
    "alarms": 0.10,
    "metrics": 0.30,
    "secrets": 0.40,
    "dashboards": 3.00,
}

# What an emulator cannot measure.
PAGE_SECONDS = 0.3  # that a site takes to answer
REQUEST_SECONDS = {"S3 PUT": 0.03, "S3 GET": 0.02, "TransactWriteItems": 0.015}
OTHER_REQUEST_SECONDS = 0.005
MEGABYTES_A_CPU = 1769
PLATFORM_LOG_BYTES = 300  # the START, END and REPORT lines
IDLE_POLLS_A_MINUTE = 3 * (5 + 2)  # of 20 s: five pollers under MaximumConcurrency, two on the other queue

_FILLER = "".join(f'<li><a href="/category/{number}">Category {number}</a></li>' for number in range(2000))


def cold_import_milliseconds() -> float:
    """Of the built layer under Lambda's Python, with nothing else on the path."""
    python = subprocess.check_output([ROOT / "scripts/lambda-python"], text=True).strip()
    machine = platform.machine().replace("arm64", "aarch64")
    with tempfile.TemporaryDirectory() as layer:
        subprocess.run([ROOT / "layers/build", "CoreLayer", machine, layer], check=True)
        program = (
            f"import sys, time; sys.path[:0] = {[str(ROOT / 'functions/worker'), f'{layer}/python']};"
            "started = time.process_time(); import app; print(time.process_time() - started)"
        )
        line = [python, "-I", "-S", "-B", "-c", program]
        return 1000 * statistics.median(float(subprocess.check_output(line)) for _ in range(9))


class Bill:
    """Meters the handlers of a cloud, and nothing that the benchmark itself does to it."""

    def __init__(self, cloud, sites: list[Site]) -> None:
        self.meter, self._sites, self._log = Meter(), sites, io.StringIO()
        self._clock = cloud.clock
        self._invoke, cloud.invoke = cloud.invoke, self._metered

    def _pages(self) -> int:
        return sum(len(site.requests) for site in self._sites)

    def _metered(self, function: str, event: dict | None = None):
        meter = self.meter
        asked, pages, emulated = meter.requests.copy(), self._pages(), meter.emulator_seconds
        logged, started, began = self._log.tell(), time.process_time(), self._clock.now()
        with meter.running(), redirect_stdout(self._log):
            answer = self._invoke(function, event)
        cpu = time.process_time() - started - (meter.emulator_seconds - emulated)
        waits = PAGE_SECONDS * (self._pages() - pages) + sum(
            count * REQUEST_SECONDS.get(name, OTHER_REQUEST_SECONDS)
            for name, count in (meter.requests - asked).items()
        )
        slept = self._clock.now() - began  # mostly at a host's gate
        megabytes = _memory(function)
        self._log.seek(logged)
        self.meter.metrics |= _metric_names(self._log.read())
        self.meter.slept += slept
        meter.counts += {
            "invocations": 1,
            "GB-seconds": megabytes / 1024 * (waits + slept + cpu * max(MEGABYTES_A_CPU / megabytes, 1)),
            "log bytes": self._log.tell() - logged + PLATFORM_LOG_BYTES,
            "SQS requests": 2 * (function == "worker"),  # Lambda's receive and delete
        }
        return answer


def _metric_names(log: str) -> set[tuple]:
    return {
        (metric["Name"], line.get("Reason"), line.get("Stage"))
        for line in metrics_in(log)
        for metric in line["_aws"]["CloudWatchMetrics"][0]["Metrics"]
        if metric["Name"] != "Heartbeat"
    }


def _memory(function: str) -> int:
    size = functions()[f"{function.title()}Function"]["MemorySize"]
    return template()["Parameters"][size]["Default"] if isinstance(size, str) else size


def dollars(counts: Counter) -> float:
    return sum(PRICES[name] * count for name, count in counts.items())


def listing(counts: Counter, divisor: float) -> str:
    return ", ".join(f"{name} {n / divisor:,.2f}" for name, n in counts.most_common() if n / divisor >= 0.01)


def show_run(name: str, meter: Meter, sources: int) -> None:
    print(f"1,000 {name}: ${dollars(meter.counts) * 1000 / sources:.4f}. For each source:")
    print(f"  {meter.requests.total() / sources:.1f} requests: {listing(meter.requests, sources)}")
    print(f"  billed: {listing(meter.counts, sources)}")
    print(f"  write units: {listing(meter.writes, sources)}")
    print(f"  asleep in a function: {meter.slept / sources:.2f} s")
    hourly = PRICES["metrics"] * HOUR / MONTH
    print(f"  And for the run, an hour of {len(meter.metrics)} metrics: ${hourly * len(meter.metrics):.4f}")
    meter.reset()


def carry_out(cloud) -> None:
    """Each ticket comes when SQS would show it, and a tick each minute, at any fraction of a second."""
    clock, lateness, tickets = cloud.clock, random.Random(0), []
    while list(cloud.store.open_runs("shop").scan()):
        tick_at = clock.now() + MINUTE + lateness.random()
        tickets = sorted(tickets + cloud.tickets(), key=cloud.visible_at.get)
        while tickets and cloud.visible_at[tickets[0]] < tick_at:
            clock.time = cloud.visible_at[tickets[0]]  # even backwards, since workers run side by side
            cloud.deliver(tickets.pop(0))
        clock.time = tick_at
        assert cloud.invoke("dispatch") == []


def serve(sites: list[Site], price: str) -> dict[str, str]:
    """A product page of 110 KB for each entry, with an id and an address of a usual length."""
    urls = {}
    for number, site in enumerate(sites):
        page = Product(f"Stainless ball valve, series {number}", f"V-{number}", price).page().body.decode()
        path = f"/products/valves/stainless-ball-valve-series-{number}"
        site.serve(path, page.replace("</body>", f"<footer><ul>{_FILLER}</ul></footer></body>"))
        urls[f"supplier-a:valve-{number}"] = site.url(path)
    return urls


def show_runs(cloud, meter: Meter, sites: list[Site], pages: str) -> None:
    cloud.upload("manifests/shop/sources.csv", serve(sites, "100.00"))
    carry_out(cloud)
    show_run(f"new {pages}", meter, len(sites))
    serve(sites, "104.00")
    for outcome in ("changed", "unchanged"):
        cloud.clock.sleep(DAY)
        cloud.invoke("schedule", schedule_event(cloud.clock.now()))
        carry_out(cloud)
        assert cloud.runs()[-1].outcomes[outcome] == len(sites)
        show_run(f"{outcome} {pages}", meter, len(sites))


def show_idle(cloud, meter: Meter) -> None:
    cloud.configure("shop", dataset={"refresh_every_hours": 0})
    cloud.clock.sleep(DAY)
    meter.reset()
    cloud.invoke("schedule", schedule_event(cloud.clock.now()))
    sweeps = Counter({name: n * MONTH / DAY for name, n in meter.counts.items()})
    meter.reset()
    minutes = 60
    for minute in range(minutes):
        cloud.clock.sleep(MINUTE)
        cloud.invoke("dispatch")
        if minute % 5 == 0:
            cloud.invoke("schedule", schedule_event(cloud.clock.now()))
    meter.counts["SQS requests"] += minutes * IDLE_POLLS_A_MINUTE
    month = Counter({name: n * MONTH / (minutes * MINUTE) for name, n in meter.counts.items()})
    month += sweeps
    month += {
        "alarms": len(resources("AWS::CloudWatch::Alarm")),
        "dashboards": len(resources("AWS::CloudWatch::Dashboard")),
        "secrets": len(resources("AWS::SecretsManager::Secret")),
        "metrics": 1,  # the heartbeat
    }
    parts = Counter({name: PRICES[name] * count for name, count in month.items()})
    print(f"An idle month with one such dataset: ${dollars(month):.2f}: {listing(parts, 1)}")


def main() -> None:
    print(f"The worker's cold import: {cold_import_milliseconds():.0f} ms of CPU")
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update(AWS_DEFAULT_REGION="us-east-1", AWS_EC2_METADATA_DISABLED="true")
    with moto_cloud() as cloud, Site() as site:  # moto sets dummy keys
        meter = Bill(cloud, [site]).meter
        show_runs(cloud, meter, [site] * SOURCES, "pages")
        show_idle(cloud, meter)
    with moto_cloud() as cloud, ExitStack() as servers:
        sites = [servers.enter_context(Site(f"127.0.1.{number + 1}")) for number in range(HOSTS)]
        show_runs(cloud, Bill(cloud, sites).meter, sites, "pages, each on a host of its own")


if __name__ == "__main__":
    main()
