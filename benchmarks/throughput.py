"""Pages a second beside Scrapy, in turn in one run: a first run and two kinds of refresh.

python -m benchmarks.throughput DATA PEER_PYTHON [ROUNDS]
"""

import sys
import tempfile
import zlib
from collections import defaultdict
from pathlib import Path
from statistics import median

from benchmarks.hosts import Answer, Hosts, serving
from benchmarks.pages import product_pages
from testkit.commands import Timed, prepare, sitefacts, timed

PAGES, HOSTS = 2000, 20


def distinct_bodies(pages: list[bytes]) -> list[bytes]:
    """Each ends in a comment of its own, so that no cache can stand in for the work."""
    bodies = [b""] * PAGES
    for first, page in enumerate(pages):
        packer = zlib.compressobj(6, wbits=31)
        start = packer.compress(page)
        for number in range(first, PAGES, len(pages)):
            rest = packer.copy()
            bodies[number] = start + rest.compress(b"<!-- copy %d -->" % number) + rest.flush()
    return bodies


def one_round(hosts: Hosts, peer: str, scratch: Path) -> dict[str, Timed]:
    def folder(name: str, kind: str) -> Path:
        return prepare(scratch / name, (f"{hosts.origins[n % HOSTS]}/{kind}/{n}" for n in range(PAGES)))

    def ours(place: Path, *options: str) -> Timed:
        before = hosts.pages_sent.value
        result = sitefacts(place, "run", "sources.csv", "--json", *options)
        assert hosts.pages_sent.value - before == PAGES, result.summary
        assert result.summary["outcomes"]["changed" if options else "unchanged"] == 0, result.summary
        return result

    theirs, tagged, plain = folder("peer", "tagged"), folder("tagged", "tagged"), folder("plain", "plain")
    results = {"Scrapy, first run": timed([peer, Path(__file__).with_name("peer.py")], theirs)}
    assert len((theirs / "items.jsonl").read_bytes().splitlines()) == PAGES
    results["First run"] = ours(tagged)
    results["Refresh, 304"] = ours(tagged, "--refresh")
    ours(plain)
    results["Refresh, same bytes"] = ours(plain, "--refresh")
    return results


def main(data: Path, peer: str, rounds: int = 3) -> None:
    bodies = distinct_bodies([body for _, body in product_pages(data)])

    def answer(path: str) -> Answer:
        _, kind, number = path.split("/")
        return Answer(bodies[int(number)], b'"page-%s"' % number.encode() if kind == "tagged" else None)

    results = defaultdict(list)
    # Nothing is deleted until the end: ext4 is slow to make files for a while after many have gone.
    with serving(HOSTS, answer) as hosts, tempfile.TemporaryDirectory() as scratch:
        for _ in range(rounds):
            for name, result in one_round(hosts, peer, Path(tempfile.mkdtemp(dir=scratch))).items():
                results[name].append(result)
    base = median(each.wall for each in results["Scrapy, first run"])
    print(f"{PAGES} pages, medians of {rounds}  pages/s  x peer  CPU ms/page  MB")
    for name, each in results.items():
        wall, cpu, megabytes = (median(result[at] for result in each) for at in range(3))
        print(f"{name:26}{PAGES / wall:7.0f}{base / wall:8.2f}{1000 * cpu / PAGES:13.2f}{megabytes:5.0f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], *map(int, sys.argv[3:]))
