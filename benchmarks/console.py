"""The console's pages, `status` and `review list`, on a store of 100,000 sources.

python -m benchmarks.console [FOLDER [SOURCES [HOSTS]]]    a folder keeps the store for the next time
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

from benchmarks.synthetic import build, source_id
from sitefacts.storage import local
from testkit.commands import SITEFACTS, timed

SOURCES = 100_000
_REPEATS = 15


def main(store: Path, sources: int = SOURCES, hosts: int = 50) -> None:
    if not local.exists(store):
        build(store, sources, hosts=hosts).table.close()
    for words in (["status"], ["review", "list"]):
        cpu = statistics.median(timed([SITEFACTS, *words, "--store", store], store).cpu for _ in range(5))
        print(f"{' '.join(words)}: {cpu:.2f} s of CPU")
    listings = [timed([SITEFACTS, "review", "list", "--json", "--store", store], store) for _ in range(5)]
    groups = [json.loads(line) for line in listings[0].output.splitlines()]
    wall, cpu = (statistics.median(getattr(each, name) for each in listings) for name in ("wall", "cpu"))
    print(f"review list --json, {len(groups):,} groups: {wall:.2f} s, {cpu:.2f} s of CPU")

    doubtful = next(each["group"] for each in groups if each["reason"] == "evidence_mismatch")
    pages = {
        "overview": "/",
        "a run": "/run",
        "changes": "/changes",
        "changes, by host and size": "/changes?host=shop-042.example&size=5&since=7",
        "changes, none matching": "/changes?size=500",
        "records": "/records",
        "records, near the end": "/records?page=1800",
        "records, by host and reason": "/records?host=shop-042.example&reason=evidence_mismatch",
        "records, by SKU": "/records?find=V-4711",
        "records, by words that all have": "/records?find=ball+valve",
        "records, found and sorted": "/records?find=ball+valve&status=fresh&sort=-data.price",
        "add": "/add",
        "one record": f"/record?id={source_id(7)}",
        "review": "/review",
        "one group": f"/review/{doubtful}",
    }
    command = [SITEFACTS, "serve", "--port", "0", "--json", "--store", store]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            print(f"start: {time.perf_counter() - started:.1f} s")
            with httpx.Client(base_url=url, trust_env=False) as client:
                print(f"records, at once: {_milliseconds(client, '/records'):.0f} ms")
                while "still being read" in client.get("/records").text:
                    time.sleep(1)
                print(f"all read: {time.perf_counter() - started:.1f} s")
                for name, path in pages.items():
                    times = [_milliseconds(client, path) for _ in range(_REPEATS)]
                    print(f"{name}: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")
        finally:
            server.terminate()


def _milliseconds(client: httpx.Client, path: str) -> float:
    started = time.perf_counter()
    client.get(path).raise_for_status()
    return (time.perf_counter() - started) * 1000


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch).absolute(), *map(int, sys.argv[2:]))
