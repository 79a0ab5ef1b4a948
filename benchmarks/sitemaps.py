"""`sitefacts discover` on sitemaps of 50,000 entries each, from the request to the written manifest.

python -m benchmarks.sitemaps [ENTRIES]
"""

import gzip
import sys
import tempfile
from pathlib import Path

from benchmarks.hosts import Answer, serving
from testkit.commands import UNPACED, sitefacts

PER_SITEMAP = 50_000
XMLNS = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'


def sitemap(origin: str, numbers: range) -> str:
    entries = "".join(
        f"<url>\n  <loc>{origin}/products/brass-ball-valve-with-lever-{n}{'?size=3' * (n % 5 == 0)}</loc>\n"
        "  <lastmod>2026-05-04</lastmod>\n  <changefreq>daily</changefreq>\n"
        "  <priority>0.8</priority>\n</url>\n"
        for n in numbers
    )
    return f"<urlset {XMLNS}>{entries}</urlset>"


def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def answer(path: str) -> Answer:
            file = folder / path.lstrip("/")
            return Answer(file.read_bytes() if file.is_file() else None)

        with serving(1, answer) as hosts:
            origin, starts = hosts.origins[0], range(0, count, PER_SITEMAP)
            files = {f"{n}.xml": sitemap(origin, range(n, min(n + PER_SITEMAP, count))) for n in starts}
            children = "".join(f"<sitemap><loc>{origin}/{file}</loc></sitemap>" for file in files)
            files["sitemap.xml"] = f"<sitemapindex {XMLNS}>{children}</sitemapindex>"
            for file, text in files.items():
                (folder / file).write_bytes(gzip.compress(text.encode(), 1))
            (folder / "sitefacts.toml").write_text(UNPACED)
            for output in ("sources.csv", "sources.jsonl"):
                took = sitefacts(folder, "discover", origin, "--output", output, "--json")
                assert (took.summary["complete"], took.summary["discovered"]) == (True, count)
                print(f"{output:14}{count:>10,} entries {took.wall:5.1f} s", end=" ")
                print(f"({took.cpu:.1f} s of CPU) {took.megabytes:4.0f} MB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 500_000)
