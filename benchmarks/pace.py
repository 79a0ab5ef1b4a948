"""How much of the allowed pace a run uses on many slow hosts, and what one stalled host does to the others.
Then the same share for a crawl, and for the sitemaps of an index, on one slow host.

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
DISCOVERED, RATE = 300, 10
NETWORKS = '[fetch]\nallow_networks = ["127.0.0.0/8"]\n'
SETTINGS = NETWORKS + "timeout_seconds = 45\n[retry]\nattempts = 1\n"


def answer(path: str) -> Answer:
    page = Product(f"Part {path}", "P-1", "12.50").page().body
    return Answer(gzip.compress(page, 1), delay=600 if path.startswith("/stalled") else 0.3)


def linked(path: str) -> Answer:
    """A tree of pages from /, and an index of as many sitemaps at /index.xml."""
    if path == "/index.xml":
        entries = "".join(f"<sitemap><loc>/{n}.xml</loc></sitemap>" for n in range(DISCOVERED))
        text = f"<sitemapindex>{entries}</sitemapindex>"
    elif path == "/sitemap.xml":
        return Answer(None)
    elif path.endswith(".xml"):
        text = f"<urlset><url><loc>{path.removesuffix('.xml')}</loc></url></urlset>"
    else:
        first = 10 * int(path[1:] or 0) + 1
        links = "".join(f'<a href="/{n}">Part {n}</a>' for n in range(first, min(first + 10, DISCOVERED)))
        text = f"<html><title>Parts</title><h1>Parts {path}</h1>{links}</html>"
    return Answer(gzip.compress(text.encode(), 1), delay=0.3)


def discoveries() -> None:
    settings = f"{NETWORKS}requests_per_second = {RATE}\nconnections_per_host = 6\n"
    for name, path, options in (("A crawl", "/", ["--crawl"]), ("Sitemaps", "/index.xml", [])):
        with serving(1, linked) as hosts, tempfile.TemporaryDirectory() as scratch:
            folder = prepare(Path(scratch), [], settings)
            found = sitefacts(folder, "discover", hosts.origins[0] + path, *options)
            rate = hosts.pages_sent.value / found.wall
        assert found.output.count(hosts.origins[0]) == DISCOVERED
        print(f"{name}, 300 ms an answer, {RATE}/s allowed: {rate:.1f}/s, {rate / RATE:.0%} of the pace")


def runs() -> None:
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
    discoveries()
    runs()
