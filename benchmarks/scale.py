"""From 10,000 to 100,000 sources: the run itself, and then the commands that read its store.

The pages are small, so that what is measured is the store and not the extractor.

python -m benchmarks.scale
"""

import gzip
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.hosts import Answer, serving
from sitefacts.demo.shop import Product
from testkit.commands import prepare, sitefacts, timed

READERS = (
    "--help",
    "status",
    "history 54321",
    "explain 54321",
    "review list",
    "changes",
    "run",
    "export --output out.jsonl",
    "export --output out.csv",
    "export --output out.parquet",
)
# A run's first step alone: read the manifest, and make every request.
LOAD = """
from pathlib import Path
from sitefacts.pipeline.core import datasets
from sitefacts.pipeline.runs import advance, inputs, plan
from sitefacts.storage.local import open_local
store = open_local(Path("loaded"), create=True)
datasets.save_settings(store, "default", datasets.chosen_settings(None, "default", None))
entries = inputs.manifest_input(Path("sources.csv").read_bytes(), "sources.csv", str)
plan.start_run(store, "default", "load", trigger="benchmark", entries=entries)
advance.plan_open_runs(store, "default")
"""


def answer(path: str) -> Answer:
    number = int(path.rpartition("/")[2])
    page = Product(f"Part {number}", f"P-{number}", f"{10 + number % 900}.50").page().body
    if number % 100 == 0:  # one page in a hundred needs review
        page = page.replace(b'"price": "', b'"price": "1')
    return Answer(gzip.compress(page, 1))


def main() -> None:
    with serving(20, answer) as hosts, tempfile.TemporaryDirectory() as scratch:
        for count in (10_000, 100_000):
            folder = prepare(
                Path(scratch, str(count)), (f"{hosts.origins[n % 20]}/p/{n}" for n in range(count))
            )
            run = sitefacts(folder, "run", "sources.csv", "--json")
            assert run.summary["outcomes"]["changed"] == count * 0.99, run.summary
            print(
                f"Run of {count:,}: {1000 * run.wall / count:.2f} ms a source, {run.megabytes:.0f} MB in all"
            )
        print(f"Loading a manifest of {count:,}: {timed([sys.executable, '-c', LOAD], folder).wall:.1f} s")
        for command in READERS:
            results = [sitefacts(folder, *command.split()) for _ in range(3)]
            print(f"sitefacts {command}: {median(each.wall for each in results):.2f} s")


if __name__ == "__main__":
    main()
