"""Pages a second beside Scrapy on every core, in turn in one run: a first run, two refreshes and a replay.

python -m benchmarks.throughput DATA PEER_PYTHON [PAGES [ROUNDS]]
"""

import multiprocessing
import sys
import tempfile
import zlib
from collections import defaultdict
from pathlib import Path
from statistics import median

from benchmarks.hosts import Answer, Hosts, serving
from benchmarks.pages import product_pages, with_tokens
from testkit.commands import UNPACED, Timed, prepare, sitefacts, timed

HOSTS = 20
PEER = "Scrapy, first run"
NEW_RULE = (
    '[datasets.default]\ntax = "included"\n'  # any change of rules makes every stored page due for replay
)


def distinct_bodies(pages: list[bytes], count: int, day: int) -> list[bytes]:
    """With the day's tokens, and each with a last comment of its own, so that no cache spares the work."""
    bodies = [b""] * count
    for first, page in enumerate(pages[:count]):
        packer = zlib.compressobj(6, wbits=31)
        start = packer.compress(with_tokens(page, first, day))
        for number in range(first, count, len(pages)):
            rest = packer.copy()
            bodies[number] = start + rest.compress(b"<!-- copy %d -->" % number) + rest.flush()
    return bodies


def one_round(hosts: Hosts, today, count: int, peer: str, scratch: Path) -> dict[str, Timed]:
    urls = [f"{hosts.origins[n % HOSTS]}/p/{n}" for n in range(count)]
    theirs, ours = prepare(scratch / "peer", urls), prepare(scratch / "ours", urls)

    def run(*options: str) -> tuple[Timed, int]:
        """Also gives how many pages were sent whole."""
        sent, not_modified = hosts.pages_sent.value, hosts.not_modified.value
        result = sitefacts(ours, "run", "sources.csv", "--json", *options)
        assert hosts.pages_sent.value - sent == count, result.summary
        assert result.summary["outcomes"]["changed" if options else "unchanged"] == 0, result.summary
        return result, count - (hosts.not_modified.value - not_modified)

    today.value = 0
    results = {PEER: timed([peer, Path(__file__).with_name("peer.py")], theirs)}
    assert sum(len(items.read_bytes().splitlines()) for items in theirs.glob("items-*.jsonl")) == count
    results["First run"], _ = run()
    results["Refresh, 304"], whole = run("--refresh")
    assert 0 < whole < count, whole
    print(f"The refresh by 304 fetched {whole} pages whole.", flush=True)
    today.value = 1
    results["Refresh, new tokens"], whole = run("--refresh")
    assert whole == count, whole
    (ours / "sitefacts.toml").write_text(UNPACED + NEW_RULE)
    results["Replay"] = sitefacts(ours, "replay")
    summary = results["Replay"].output.splitlines()[-1]
    assert summary.startswith(f"Read again: {count:,} sources"), summary
    return results


def main(data: Path, peer: str, count: int = 2000, rounds: int = 3) -> None:
    pages = [body for _, body in product_pages(data)]
    bodies = [distinct_bodies(pages, count, day) for day in range(2)]
    today = multiprocessing.Value("i", 0, lock=False)

    def answer(path: str) -> Answer:
        number = int(path.rpartition("/")[2])
        return Answer(bodies[today.value][number], b'"page-%d-%d"' % (number, today.value))

    results = defaultdict(list)
    # Nothing is deleted until the end: ext4 is slow to make files for a while after many have gone.
    with serving(HOSTS, answer) as hosts, tempfile.TemporaryDirectory() as scratch:
        for _ in range(rounds):
            folder = Path(tempfile.mkdtemp(dir=scratch))
            for name, result in one_round(hosts, today, count, peer, folder).items():
                results[name].append(result)
    base = median(each.wall for each in results[PEER])
    print(f"{count} pages, medians of {rounds}".ljust(26) + "pages/s  x peer  CPU ms/page   MB")
    for name, each in results.items():
        wall, cpu, megabytes = (median(result[at] for result in each) for at in range(3))
        print(f"{name:26}{count / wall:7.0f}{base / wall:8.2f}{1000 * cpu / count:13.2f}{megabytes:5.0f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], *map(int, sys.argv[3:]))
