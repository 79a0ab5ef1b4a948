"""The commands that the other benchmarks leave out, as whole processes, on a small and a large input.

python -m benchmarks.features DATA
"""

import gzip
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.hosts import Answer, serving
from benchmarks.pages import product_pages
from testkit.commands import UNPACED, prepare, sitefacts

RULE = '[datasets.default]\nlocale = "en-GB"\n'  # any change of rules makes every stored page due for replay


def show(name: str, folder: Path, *command: str, times: int = 1) -> None:
    print(f"{name}: {median(sitefacts(folder, *command).wall for _ in range(times)):.2f} s", flush=True)


def main(data: Path) -> None:
    pages = sorted((body for _, body in product_pages(data)), key=len)
    bodies = [gzip.compress(page, 1) for page in pages]

    def answer(path: str) -> Answer:
        return Answer(bodies[int(path.rpartition("/")[2]) % len(bodies)])

    with serving(20, answer) as hosts, tempfile.TemporaryDirectory() as scratch:
        for page in (pages[0], pages[-1]):
            Path(scratch, "page.html").write_bytes(page)
            command = ("extract", "page.html", "--url", "https://shop.example/p")
            show(f"extract, {len(page) >> 10:,} KB", Path(scratch), *command, times=5)
        for count in (20, 2000):
            folder = prepare(
                Path(scratch, str(count)), (f"{hosts.origins[n % 20]}/p/{n}" for n in range(count))
            )
            show(f"run, {count:,} real pages", folder, "run", "sources.csv")
            show(f"run with nothing to do, {count:,}", folder, "run", "sources.csv", times=3)
            (folder / "sitefacts.toml").write_text(UNPACED + RULE)
            show(f"replay --dry-run, {count:,}", folder, "replay", "--dry-run")
            show(f"replay, {count:,}", folder, "replay")
            show(f"explain, {count:,}", folder, "explain", "19", times=3)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
