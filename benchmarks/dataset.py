"""The main job, end to end: real product pages, served from loopback, through the installed command.

python -m benchmarks.dataset DATA
"""

import gzip
import json
import sys
import tempfile
from decimal import Decimal
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from benchmarks.hosts import Answer, serving
from benchmarks.pages import product_pages
from testkit.commands import prepare, sitefacts


def main(data: Path) -> None:
    pages = product_pages(data)
    bodies = [gzip.compress(body, 1) for _, body in pages]

    def answer(path: str) -> Answer:
        return Answer(bodies[int(parse_qs(urlsplit(path).query)["benchmark"][0])])

    with serving(20, answer) as hosts, tempfile.TemporaryDirectory() as scratch:
        # Each page keeps its path and query, which can name a variant.
        addresses = [urlsplit(label["url"]) for label, _ in pages]
        urls = [
            f"{hosts.origins[n % 20]}{at.path}?benchmark={n}&{at.query}" for n, at in enumerate(addresses)
        ]
        folder = prepare(Path(scratch), urls)
        first = sitefacts(folder, "run", "sources.csv", "--json").summary
        fetched = hosts.pages_sent.value
        sitefacts(folder, "run", "sources.csv")
        fetched_again = hosts.pages_sent.value - fetched
        rows = [json.loads(line) for line in sitefacts(folder, "export").output.splitlines()]

    labelled = accepted = right = 0
    for row in rows:
        wanted, price = pages[int(row["id"])][0].get("price"), (row["data"] or {}).get("price")
        labelled += bool(wanted)
        if wanted is not None and price is not None:
            accepted += 1
            right += Decimal(price) in map(Decimal, wanted)
    print(f"Rows exported for {len(pages)} sources: {len(rows)}")
    print(
        f"Outcomes, adding up to {sum(first['outcomes'].values())} of {first['total']}: {first['outcomes']}"
    )
    print(f"Labelled prices accepted and right: {right} of {labelled} ({right / labelled:.1%})")
    print(f"Accepted prices that are wrong: {accepted - right} of {accepted} ({1 - right / accepted:.1%})")
    print(f"Pages fetched by a second run: {fetched_again}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
