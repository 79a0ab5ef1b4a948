"""CPU seconds and peak memory to write and read a manifest in each format.

Usage: python benchmarks/manifests.py [ROWS]
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from sitefacts.manifests.reading import read_manifest
from sitefacts.manifests.writing import write_manifest


def write(path: Path, count: int) -> None:
    urls = (f"https://shop{index % 50}.example/products/item-{index}?size=3" for index in range(count))
    write_manifest(({"url": url, "found_in": "sitemap"} for url in urls), path)


def read(path: Path, count: int) -> None:
    assert sum(1 for _ in read_manifest(path.read_bytes(), path.name)) == count


def measure(step: str, path: Path, count: int) -> str:
    started = time.process_time()
    {"write": write, "read": read}[step](path, count)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    return f"{path.suffix:7}{step:6}{count:>10,} rows {time.process_time() - started:6.2f} s {peak:5} MB"


if __name__ == "__main__":
    rows = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
    # A process for each step, so that each peak is its own.
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for extension in ("csv", "json", "jsonl", "txt", "xlsx"):
            for step in ("write", "read"):
                print(pool.submit(measure, step, Path(folder, f"sources.{extension}"), rows).result())
