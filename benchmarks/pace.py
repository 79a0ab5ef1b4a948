"""How much of the allowed pace a run uses on many slow hosts, and what one stalled host does to the others.

python -m benchmarks.pace
"""

import gzip
import json
import tempfile
from datetime import datetime
from pathlib import Path

from benchmarks.hosts import Answer, serving
from sitefacts.demo.shop import Product
from testkit.commands import prepare, sitefacts

HOSTS, PAGES_EACH = 200, 40
SETTINGS = '[fetch]\nallow_networks = ["127.0.0.0/8"]\ntimeout_seconds = 45\n[retry]\nattempts = 1\n'


def answer(path: str) -> Answer:
    page = Product(f"Part {path}", "P-1", "12.50").page().body
    return Answer(gzip.compress(page, 1), delay=600 if path.startswith("/stalled") else 0.3)


def main() -> None:
    with serving(HOSTS + 1, answer) as hosts:
        *healthy, sick = hosts.origins
        urls = [f"{origin}/p/{n}" for origin in healthy for n in range(PAGES_EACH)]
        for name, extra in (("", []), (", beside a stalled host", [f"{sick}/stalled/{n}" for n in range(2)])):
            with tempfile.TemporaryDirectory() as scratch:
                folder = prepare(Path(scratch), extra + urls, SETTINGS)
                started = datetime.now().astimezone()
                sitefacts(folder, "run", "sources.csv")
                rows = map(json.loads, sitefacts(folder, "export").output.splitlines())
                ends = [datetime.fromisoformat(row["last_attempt_at"]) for row in rows if row["data"]]
            assert len(ends) == len(urls)
            rate = len(urls) / (max(ends) - started).total_seconds()
            print(f"{HOSTS} hosts at 1 a second{name}: {rate:.0f} pages/s, {rate / HOSTS:.0%} of the pace")


if __name__ == "__main__":
    main()
