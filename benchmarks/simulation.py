"""The stack's real handlers on one large dataset, for three simulated days.

python -m benchmarks.simulation 20000 MaximumConcurrency=100
"""

import argparse
import resource
import statistics
import sys
import time
import tomllib
from collections import Counter

from benchmarks import sdk_cpu
from benchmarks.aws_prices import in_dollars, listing, storage
from sitefacts.domain.clock import HOUR, MINUTE
from testkit.simulation.dynamodb import READ_UNITS_A_KEY, WRITE_UNITS_A_KEY
from testkit.simulation.scenario import Scenario
from testkit.simulation.shops import Size
from testkit.simulation.stack import simulated_stack


def show_runs(scenario: Scenario) -> None:
    for run in (run for run in scenario.runs if not run.urgent):
        took = f"{(run.finished_at - run.started_at) / MINUTE:,.1f} min" if run.finished_at else run.state
        print(f"{run.trigger.split()[0]}: {took}; {run.outcomes}; items {run.items}")
    shops, size = scenario.shops, scenario.size
    for day in range(size.days):
        if times := shops.fetch_times[day]:
            began = scenario.start + day * size.day_seconds
            ends = [(times[int(part * (len(times) - 1))] - began) / MINUTE for part in (0.5, 0.95)]
            print(f"  day {day + 1}: half of the pages came in {ends[0]:,.0f} min, 95% in {ends[1]:,.0f}")
    print(f"Hosts served in the best minute: {max(map(len, shops.hosts_by_minute.values()), default=0):,}")
    if took := [run.finished_at - run.started_at for run in scenario.runs if run.urgent and run.finished_at]:
        print(f"A webhook's run: median {statistics.median(took):.0f} s, longest {max(took):.0f} s")
    for kind in ("small", "large"):
        times = [each for page, each in shops.first_fetches.items() if shops.host_of(page).startswith(kind)]
        if delays := [fetched - named for named, fetched in times if fetched]:
            print(
                f"From a webhook to its fetch, on {kind} hosts: median {statistics.median(delays):.1f} s,"
                f" longest {max(delays):.1f} s, of {len(delays)}"
            )


def show_functions(scenario: Scenario) -> None:
    stack = scenario.stack
    for name, function in stack.functions.items():
        if invocations := function.usage.billed["invocations"]:
            print(
                f"{name}: {invocations:,} invocations, the longest {function.longest:.1f} s of"
                f" {function.timeout}, at most {function.most_rows_read:,} rows read,"
                f" {function.usage.cpu:,.0f} s of CPU, ${in_dollars(function.usage.billed).total():.3f}"
            )
    print(f"Seconds past a step's deadline, at worst: {listing(Counter(stack.overruns), places=1)}")
    print(f"Rows read by a step, at most: {listing(stack.step_rows, places=0)}")
    print(f"Rows read by commands, at most: {listing(scenario.rows_read, places=0)}")
    print(f"The counts were at most {scenario.longest_behind / MINUTE:.1f} min behind.")
    print(f"Tickets: {listing(stack.tickets, places=0)}")
    for name, queue in stack.sqs.queues.items():
        print(
            f"{name}: {queue.sent:,} messages, at most {queue.most_visible:,} waiting,"
            f" the oldest received after {queue.longest_wait:,.0f} s"
        )
    print(
        f"Events: {listing(stack.events.sent, places=0)}. Warnings: {listing(stack.log.warnings, places=0)}"
    )


def show_quotas(stack) -> None:
    writes, reads = stack.table.write_rate, stack.table.read_rate
    peaks = {
        "concurrent executions": (stack.log.most_running, 1000),
        "write units a second, of a new table": (writes.peak, 4000),
        "read units a second, of a new table": (reads.peak, 12_000),
        f"write units a second, of the key {writes.hottest[1]}": (writes.hottest[0], WRITE_UNITS_A_KEY),
        f"read units a second, of the key {reads.hottest[1]}": (reads.hottest[0], READ_UNITS_A_KEY),
        "S3 writes a second, in one folder": (stack.s3.write_rate.hottest[0], 3500),
        "PutEvents a second, in the smallest regions": (stack.events.rate.peak, 400),
    }
    print("Peaks, the nearest to its quota first:")
    for name, (peak, quota) in sorted(peaks.items(), key=lambda each: -each[1][0] / each[1][1]):
        print(f"  {peak:,.0f} of {quota:,} {name}")
    print(f"Throttled requests: {dict(stack.table.throttled.most_common(5)) or 'none'}")
    print(f"Refused writes: {listing(stack.table.refused, places=0)}")


def show_costs(scenario: Scenario) -> None:
    stack, size, usage = scenario.stack, scenario.size, scenario.usage
    dollars = in_dollars(usage.billed + Counter({"metric hours": len(stack.log.metric_hours)}))
    print(f"${dollars.total():.2f} in all: {listing(dollars)}")
    print(f"What it has stored costs ${in_dollars(storage(stack)).total():.2f} a month.")
    fetches = size.days * size.sources
    print(f"For each page and day, the lists and idle hours included:\n  {listing(usage.requests, fetches)}")
    print(f"  write units: {listing(usage.writes, fetches)}\n  read units: {listing(usage.reads, fetches)}")


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=int, nargs="?", default=10_000)
    parser.add_argument("parameters", nargs="*", help="of the template, as NAME=VALUE")
    parser.add_argument("--large-hosts", type=int, default=100)
    parser.add_argument("--small-hosts", type=int, help="of one page each; a tenth of the sources")
    parser.add_argument("--lists", type=int, default=5)
    parser.add_argument("--items", type=int, help="in each list; a hundredth of the sources")
    parser.add_argument("--days", type=int, default=3)
    parser.add_argument("--day-hours", type=float, default=24, help="shorter days leave out idle hours")
    parser.add_argument("--settings", type=tomllib.loads, help="as TOML: 'fetch.requests_per_second = 2'")
    return parser.parse_intermixed_args()


def main() -> None:
    given = arguments()
    small_hosts = min(given.sources // 10, 100_000) if given.small_hosts is None else given.small_hosts
    items = given.items or max(given.sources // 100, 3)
    size = Size(
        given.sources, given.large_hosts, small_hosts, given.lists, items, given.days, given.day_hours * HOUR
    )
    parameters = dict(each.split("=", 1) for each in given.parameters)
    print(size, parameters, flush=True)
    with simulated_stack(parameters, sdk_cpu.measure()) as stack:
        scenario = Scenario(stack, size, given.settings)

        def progress() -> None:
            hours = (stack.timeline.time - scenario.start) / HOUR
            if sys.stderr.isatty():
                print(f"\r{hours:.1f} h in {time.process_time():.0f} s of CPU ", end="", file=sys.stderr)

        problems = scenario.play(progress)
    show_runs(scenario)
    show_functions(scenario)
    show_quotas(stack)
    show_costs(scenario)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"The simulation took {time.process_time():,.0f} s of CPU and {megabytes:,.0f} MB.")
    sys.exit("\n".join(problems) or 0)


if __name__ == "__main__":
    main()
