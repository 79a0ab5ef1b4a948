"""How much a store grows over a month of daily refreshes of real pages, and whether it is sound afterwards.

python -m benchmarks.storage DATA [DAYS]
"""

import gzip
import multiprocessing
import random
import re
import sys
import tempfile
from pathlib import Path

from benchmarks.hosts import Answer, serving
from benchmarks.pages import product_pages, with_tokens
from testkit.commands import SITEFACTS, prepare, sitefacts, timed

HOSTS, RECOMMENDED = 20, 12
_LINK = re.compile(rb"<a\s[^>]*>(?:(?!</a>).){0,1500}<img\s(?:(?!</a>).){0,1500}</a>", re.DOTALL)


def with_recommendations(page: bytes, cards: list[bytes], number: int, day: int) -> bytes:
    """Twelve linked pictures of the other real pages, chosen anew each day, before the end of the page."""
    chosen = b"".join(random.Random(f"cards {number} {day}").sample(cards, RECOMMENDED))
    start, end, rest = page.rpartition(b"</body>")
    box = b"<aside><h2>You may also like</h2>%s</aside>" % chosen
    return start + box + end + rest if end else page + box


def on_disk(folder: Path) -> int:
    return sum(each.stat().st_blocks * 512 for each in folder.rglob("*"))


def main(data: Path, days: int = 30) -> None:
    pages = [body for _, body in product_pages(data)]
    cards = sorted({card for page in pages for card in _LINK.findall(page) if card.isascii()})
    today = multiprocessing.Value("i", 0)

    def answer(path: str) -> Answer:
        _, kind, number = path.split("/")
        page = with_tokens(pages[int(number)], int(number), today.value)
        if kind == "recommendations":
            page = with_recommendations(page, cards, int(number), today.value)
        return Answer(gzip.compress(page, 3))

    with serving(HOSTS, answer) as hosts, tempfile.TemporaryDirectory() as scratch:
        for kind in ("tokens", "recommendations"):
            urls = (f"{hosts.origins[number % HOSTS]}/{kind}/{number}" for number in range(len(pages)))
            folder, sizes = prepare(Path(scratch, kind), urls), []
            for today.value in range(days + 1):
                last = sitefacts(folder, "run", "sources.csv", "--refresh", "--json").summary
                sizes.append(on_disk(folder / "sitefacts-data"))
            verified = timed([SITEFACTS, "verify"], folder, statuses=(0,))
            growth = (sizes[-1] - sizes[0]) / len(pages) / days
            print(f"{kind}: {len(pages)} pages take {sizes[0] / len(pages):,.0f} bytes each at first,")
            print(f"  and {growth:,.0f} more a day over {days} days. The last run: {last['outcomes']}")
            print(f"  verify passed in {verified.wall:.1f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
