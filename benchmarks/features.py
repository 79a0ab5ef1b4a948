"""Each feature on a small and a large input: commands as whole processes, then Python, the console and MCP.

python -m benchmarks.features DATA [pages|lists|feeds|documents|sheets ...]

A floor is a plain program that only reads the same input, with the library that sitefacts uses for it.
"""

import csv
import gzip
import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks import in_process
from benchmarks.hosts import Answer, serving
from benchmarks.lists import price_list
from benchmarks.pages import product_pages
from testkit.commands import SITEFACTS, UNPACED, prepare, timed
from testkit.model import Model
from testkit.price_lists import pdf, workbook
from testkit.shops import category, serve_shopify
from testkit.web import Site

PAGES, ROWS, ITEMS, FILES = (20, 1000), (100, 20_000), (48, 4800), (10, 1000)
RULE = '[datasets.default]\nlocale = "en-GB"\n'  # any change of rules makes every stored page due for replay
CORPUS = '[datasets.default]\nschema = "none"\nsearch = true\n'
QUESTION = "How do stem cells renew themselves?"

READ_CSV = "import csv; rows = list(csv.reader(open('prices.csv')))"
READ_XLSX = "import python_calamine as c; c.load_workbook('prices.xlsx').get_sheet_by_index(0).to_python()"
READ_PDF = "import pypdfium2 as p; [page.get_textpage().get_text_range() for page in p.PdfDocument({!r})]"
READ_ROWS = """
import sqlite3, msgspec
for [value] in sqlite3.connect("sitefacts-data/table.sqlite").execute("SELECT value FROM rows"):
    (msgspec.json if value[0] < 128 else msgspec.msgpack).decode(value)
"""


class Bench:
    """Times programs in one folder, and prints a line for each."""

    def __init__(self, folder: Path, subject: str, settings: str = UNPACED) -> None:
        self.folder = prepare(Path(tempfile.mkdtemp(dir=folder)), [], settings)
        print(f"\n{subject}")

    def __call__(self, *arguments: str, name: str = "") -> str:
        return self._show(name or " ".join(arguments), [SITEFACTS, *arguments])

    def floor(self, name: str, program: str) -> None:
        self._show(f"floor: {name}", [sys.executable, "-c", program])

    def write(self, name: str, content: str | bytes) -> None:
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def recovery(self) -> None:
        self("verify")
        self("backup", "copy")
        self("restore", "copy", "--store", "restored", name="restore")
        self.floor("decode every row", READ_ROWS)

    def _show(self, name: str, command: list) -> str:
        took = timed(command, self.folder)
        print(f"  {name:<44}{took.cpu:7.2f} s of CPU{took.wall:7.2f} s{took.megabytes:6.0f} MB", flush=True)
        return took.output


def pages(data: Path, scratch: Path) -> None:
    real = sorted((body for _, body in product_pages(data)), key=len)
    bodies = [gzip.compress(page, 1) for page in real]
    bench = Bench(scratch, "Start-up, and one page")
    bench.floor("Python", "pass")
    bench("--help")
    for page in (real[0], real[-1]):
        bench.write("page.html", page)
        bench("extract", "page.html", "--url", "https://a.example/p", name=f"extract, {len(page) >> 10:,} KB")

    def answer(path: str) -> Answer:
        return Answer(bodies[int(path.rpartition("/")[2]) * 7 % len(bodies)])

    with serving(20, answer) as hosts:
        for count in PAGES:
            bench = Bench(scratch, f"{count:,} real pages")
            prepare(bench.folder, (f"{hosts.origins[n % 20]}/p/{n}" for n in range(count)))
            bench("run", "sources.csv")
            bench("run", "sources.csv", name="run, with nothing to do")
            bench("explain", "19")
            bench.write("sitefacts.toml", UNPACED + RULE)
            bench("replay")
            bench.recovery()


def lists(_: Path, scratch: Path) -> None:
    for count in ROWS:
        with Site() as hook:
            hook.serve("/", "")
            alert = f'[[datasets.default.alerts]]\nto = "{hook.url()}"\n'
            bench = Bench(scratch, f"A price list of {count:,} rows", UNPACED + alert)
            bench.write("prices.csv", text := price_list(count, raised=False))
            bench.floor("read the CSV", READ_CSV)
            bench("add", "prices.csv", "--dry-run")
            bench("add", "prices.csv", "--id", "acme")
            bench("run", "--refresh", name="refresh, the same bytes")
            bench.write("prices.csv", price_list(count, raised=True))
            bench("add", "prices.csv", "--id", "acme", name="add again, 1% changed, with an alert")
            assert hook.requests
        bench("changes", "--json")
        bench("changes", "--field", "price", "--min-change", "0.01")
        for name in ("out.jsonl", "out.csv", "out.parquet"):
            bench("export", "--output", name)
        bench("export", "--observations", "--output", "out.csv", name="export --observations")
        first = json.loads((bench.folder / "out.jsonl").read_text().partition("\n")[0])["id"]
        bench("explain", first, name="explain")
        bench("history", first, name="history")
        in_process.records(bench.folder, first)
        bench.recovery()
        _reviews(bench, text, count // 10)
        _other_formats(bench, list(csv.reader(text.splitlines())))


def _reviews(bench: Bench, text: str, count: int) -> None:
    """Prices that have become a hundred times as high wait for a person."""
    lines = text.splitlines()
    lines[1 : 1 + count] = [line.replace(".", "") for line in lines[1 : 1 + count]]
    bench.write("prices.csv", "\n".join(lines))
    bench("add", "prices.csv", "--id", "acme", name=f"add again, {count:,} held")
    group = json.loads(bench("review", "list", "--json").splitlines()[0])
    assert group["count"] == count
    bench("review", "accept", "--group", group["group"], name=f"review accept, {count:,}")
    bench("review", "undo")


def _other_formats(bench: Bench, rows: list[list[str]]) -> None:
    bench.write("prices.xlsx", workbook(Prices=rows))
    bench.floor("read the workbook", READ_XLSX)
    bench("add", "prices.xlsx", "--dry-run")
    head, *rest = (dict(zip((30, 110, 320, 390, 450, 520), row, strict=True)) for row in rows[:5001])
    sheets = ([head, *rest[at : at + 50]] for at in range(0, len(rest), 50))
    bench.write("prices.pdf", pdf(*([(40 + 15 * n, row) for n, row in enumerate(each)] for each in sheets)))
    bench.floor("read the PDF's text", READ_PDF.format("prices.pdf"))
    bench("add", "prices.pdf", "--dry-run", name=f"add prices.pdf --dry-run, {len(rest):,} rows")


def feeds(_: Path, scratch: Path) -> None:
    for count in ITEMS:
        with Site() as shop, Site() as other:
            serve_shopify(shop, count // 4, 4)
            for at in range(0, count, 48):
                following = f"/c/valves?page={at // 48 + 2}" if at + 48 < count else None
                path = f"/c/valves?page={at // 48 + 1}" if at else "/c/valves"
                other.serve(path, category(range(at, at + 48), following))
            for kind, url in (("A shop's feed", shop.url()), ("A category", other.url("/c/valves"))):
                bench = Bench(scratch, f"{kind} of {count:,} items")
                bench("add", url, "--dry-run", name="add --dry-run")
                bench("add", url, name="add")
                bench("run", "--refresh")
                assert len(bench("export").splitlines()) >= count


def documents(data: Path, scratch: Path) -> None:
    texts = list(map(json.loads, (data / "data/scifact/corpus.jsonl").read_bytes().splitlines()))
    for count in FILES:
        with Model({"claims": []}) as model:
            settings = f'{UNPACED}{CORPUS}[model]\nbase_url = "{model.base_url}"\nname = "any"\n'
            bench = Bench(scratch, f"A folder of {count:,} Markdown files", settings)
            for number, each in enumerate(texts[:count]):
                bench.write(f"papers/{number}.md", f"# {each['title']}\n\n{each['text']}\n")
            bench("add", "papers")
            bench("run", "--refresh")
            bench("search", QUESTION, name="search")
            bench("ask", QUESTION, name="ask")
        bench("export", "--documents")
        bench("export", "--chunks")
        in_process.search(bench.folder, QUESTION)
        bench.recovery()


def sheets(data: Path, scratch: Path) -> None:
    bench = Bench(scratch, "One large file as a document, without search", CORPUS.replace("true", "false"))
    for count in (100, 50_000):
        rows = list(csv.reader(price_list(count, raised=False).splitlines()))
        bench.write("prices.xlsx", workbook(Prices=rows))
        bench.floor("read the workbook", READ_XLSX)
        bench("add", "prices.xlsx", "--id", str(count), name=f"add, {6 * count:,} cells")
    for name in ("crazyones-pdfa.pdf", "GeoTopo-komprimiert.pdf"):
        bench.write(name, (data / "data/pdfs" / name).read_bytes())
        bench.floor("read the PDF's text", READ_PDF.format(name))
        bench("add", name)


PARTS: dict[str, Callable[[Path, Path], None]] = {
    each.__name__: each for each in (pages, lists, feeds, documents, sheets)
}

if __name__ == "__main__":
    for part in sys.argv[2:] or PARTS:
        with tempfile.TemporaryDirectory() as temporary:
            PARTS[part](Path(sys.argv[1]).absolute(), Path(temporary))
