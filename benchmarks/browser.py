"""CPU and memory for rendered pages beside Crawl4AI, in turn in one run. It needs Linux.

python -m benchmarks.browser [PAGES [ROUNDS]]
"""

import ctypes
import json
import os
import resource
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from benchmarks.__main__ import install_peer
from sitefacts.browser.install import VARIABLE, find_install
from testkit.commands import SITEFACTS, UNPACED, prepare, sitefacts
from testkit.script_shop import KINDS, ScriptShop, install_frameworks, price_of

HOSTS = 3
SETTINGS = UNPACED.replace("connections_per_host = 3", "connections_per_host = 2")

_PR_SET_CHILD_SUBREAPER = 36


class Measured(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    right: int


def measure(command: list, folder: Path) -> tuple[float, float, float, str]:
    """Of the command and all that it starts, also what outlives it. Memory is the peak of their PSS."""
    peak, ended = 0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while not ended.wait(0.5):
            peak = max(peak, sum(map(_proportional_bytes, psutil.Process().children(recursive=True))))

    before, started = _cpu_of_children(), time.perf_counter()
    threading.Thread(target=watch, daemon=True).start()
    output = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True).stdout
    wall = time.perf_counter() - started
    with suppress(ChildProcessError):
        while True:
            os.wait()
    ended.set()
    return wall, _cpu_of_children() - before, peak / 2**20, output


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _proportional_bytes(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return process.memory_full_info().pss
    return 0


def ours(folder: Path, prices: dict[str, str]) -> Measured:
    *figures, _ = measure([SITEFACTS, "run", "sources.csv", "--json"], prepare(folder, prices, SETTINGS))
    records = map(json.loads, sitefacts(folder, "export").output.splitlines())
    read = [(each["provenance"]["requested_url"], each["data"]["price"]) for each in records if each["data"]]
    return Measured(*figures, right=sum(prices[url] == price for url, price in read))


def theirs(folder: Path, prices: dict[str, str], python: str, chromium: str) -> Measured:
    """It reads no price, so a page counts as right if the price stands anywhere in its text."""
    command = [python, Path(__file__).with_name("peer_browser.py"), chromium]
    *figures, output = measure(command, prepare(folder, prices))
    texts = json.loads(output.splitlines()[-1])
    return Measured(*figures, right=sum(price in texts[url] for url, price in prices.items()))


def main(pages: int = 120, rounds: int = 2) -> None:
    del os.environ[VARIABLE]
    chromium = find_install().program or sys.exit("This needs the browser extra, and a Chromium on PATH.")
    python = install_peer("peer-browser", ["crawl4ai==0.9.5"])
    install_frameworks()
    # Processes whose parents have ended become ours, so that their CPU is counted.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    results: dict[str, list[Measured]] = {"Crawl4AI": [], "sitefacts": []}
    with ExitStack() as stack:
        shops = [stack.enter_context(ScriptShop(f"127.0.0.{n + 1}")) for n in range(HOSTS)]
        kinds = (KINDS[n // HOSTS % len(KINDS)] for n in range(pages))
        prices = {shops[n % HOSTS].url(f"/{kind}/{n}"): price_of(n) for n, kind in enumerate(kinds)}
        for _ in range(rounds):
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            results["Crawl4AI"].append(theirs(scratch / "theirs", prices, python, chromium))
            results["sitefacts"].append(ours(scratch / "ours", prices))
    medians = {name: Measured(*map(median, zip(*each, strict=True))) for name, each in results.items()}
    print(f"{pages} pages, {Path(chromium).name}, medians of {rounds}")
    print(f"{'':10}pages/s  CPU ms/page  x peer    MB  right")
    for name, (wall, cpu, megabytes, right) in medians.items():
        share = cpu / medians["Crawl4AI"].cpu
        print(
            f"{name:10}{pages / wall:7.1f}{1000 * cpu / pages:13.0f}{share:8.2f}{megabytes:6.0f}{right:7.0f}"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
