"""Search and ask on public data, through runs, the index and the default model.

python -m benchmarks.search DATA [PART ...]

The parts are pdfs, content, passages, scifact, refusal and scale; all by default.
"""

import csv
import functools
import gzip
import json
import math
import random
import re
import sys
import tempfile
import time
from collections import Counter, defaultdict
from difflib import SequenceMatcher
from pathlib import Path
from statistics import fmean, median, quantiles
from unittest import mock

from benchmarks.hosts import Answer, serving
from sitefacts import Dataset, open_dataset
from sitefacts.documents.markdown import plain_text
from sitefacts.documents.reader import read_document
from sitefacts.domain.retrieval import SourceFault
from sitefacts.html.page import Page
from sitefacts.pipeline.search.queries import chunks
from sitefacts.search.local_model import LocalModel
from testkit.commands import UNPACED, sitefacts

BUDGET = 3500  # characters
LARGE = 100_000  # chunks
SAMPLE = 500  # questions of each kind


class Bench:
    def __init__(self, data: Path, scratch: Path) -> None:
        self.data, self.scratch = data, scratch
        # Texts recur between the corpora, and each is embedded once. Timed steps use the model itself.
        self.remembering = functools.cache(LocalModel._embed_one)

    def dataset(self, name: str, rows: list[dict], table: str = "") -> Dataset:
        folder = self.scratch / name
        folder.mkdir(exist_ok=True)
        config = folder / "sitefacts.toml"
        config.write_text(f'{UNPACED}\n[datasets.default]\nschema = "none"\nsearch = true\n{table}')
        (folder / "sources.json").write_text(json.dumps(rows))
        dataset = open_dataset(store=folder / "sitefacts-data", config=config)
        with mock.patch.object(LocalModel, "_embed_one", self.remembering):
            dataset.run(folder / "sources.json")
        return dataset

    def file(self, name: str, title: str, text: str) -> dict:
        path = self.scratch / f"{name}.md"
        path.write_text(f"# {title}\n\n{text}", encoding="utf-8")
        return {"id": name, "file": str(path)}

    def lines(self, name: str) -> list[dict]:
        return list(map(json.loads, (self.data / name).read_bytes().splitlines()))

    def table(self, name: str, delimiter: str = ",") -> list[dict]:
        with (self.data / name).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file, delimiter=delimiter))

    @functools.cached_property
    def abstracts(self) -> list[dict]:
        return [
            self.file(row["_id"], row["title"], row["text"]) for row in self.lines("scifact/corpus.jsonl")
        ]

    @functools.cached_property
    def science(self) -> Dataset:
        return self.dataset("scifact", self.abstracts)

    @functools.cached_property
    def long_texts(self) -> Dataset:
        files = sorted((self.data / "passages/corpora").glob("*.md"))
        return self.dataset("passages", [{"id": file.stem, "file": str(file)} for file in files])

    def claims(self, split: str) -> list[tuple[str, set[str]]]:
        texts = {row["_id"]: row["text"] for row in self.lines("scifact/queries.jsonl")}
        relevant = defaultdict(set)
        for row in self.table(f"scifact/qrels/{split}.tsv", "\t"):
            relevant[row["query-id"]].add(row["corpus-id"])
        return [(texts[name], sources) for name, sources in relevant.items()]


def word_f1(text: str, truth: str) -> float:
    given, wanted = (Counter(re.findall(r"\w+", each.lower())) for each in (text, truth))
    return 2 * (given & wanted).total() / max(given.total() + wanted.total(), 1)


def pdfs(bench: Bench) -> None:
    files = sorted((bench.data / "pdfs").glob("*.pdf"))
    for ocr, chosen in (("off", files), ("tesseract", [file for file in files if "scan" in file.name])):
        rows = [{"id": file.stem, "file": str(file)} for file in chosen]
        dataset, texts = bench.dataset(f"pdfs-{ocr}", rows, f'ocr = "{ocr}"'), defaultdict(list)
        for chunk in chunks(dataset.store, dataset.name):
            texts[chunk["source_id"]].append(chunk)
        for record in dataset.records():
            found = texts[record["id"]]
            said = record["reason"] or f"{len(found)} chunks, to page {found[-1]['page']}"
            for truth in (bench.data / "pdfs").glob(f"{record['id']}.*.txt") if found else ():
                text = " ".join(chunk["text"] for chunk in found)
                said += f", word F1 {word_f1(text, truth.read_text(encoding='utf-8')):.3f}"
            print(f"  {record['id']} (ocr {ocr}): {said}")


def content(bench: Bench) -> None:
    import trafilatura

    def ours(body: bytes, url: str) -> str:
        try:
            return plain_text(read_document(Page(body, url, "text/html")).markdown)
        except SourceFault:
            return ""

    labels = [label for label in bench.lines("pages/labels.jsonl") if label["set"] == "other-2026"]
    bodies = [gzip.decompress((bench.data / "pages" / label["page"]).read_bytes()) for label in labels]
    for name, read in (("sitefacts", ours), ("trafilatura", trafilatura.extract)):
        started = time.process_time()
        texts = [read(body, label["url"]) or "" for body, label in zip(bodies, labels, strict=True)]
        spent = (time.process_time() - started) / len(labels)
        score = fmean(word_f1(text, label["main_content"]) for text, label in zip(texts, labels, strict=True))
        print(
            f"  {name}: main-content F1 {score:.3f} on {len(labels)} pages, {spent * 1000:.0f} CPU ms a page"
        )


def offsets_in(file: Path) -> list[int]:
    """For each character of the file's clean Markdown, where it stands in the file, as the labels count."""
    source, offsets, start = file.read_text(encoding="utf-8"), [], 0
    clean = read_document(Page(source.encode(), file.name)).markdown
    for before, after in zip(source.split("\n"), clean.split("\n"), strict=True):
        places = list(range(start, start + len(after)))
        if before != after:
            for at, own, size in SequenceMatcher(None, before, after).get_matching_blocks():
                places[own : own + size] = range(start + at, start + at + size)
        start += len(before) + 1
        offsets += [*places, start - 1]
    return offsets


def passages(bench: Bench) -> None:
    offsets = {file.stem: offsets_in(file) for file in (bench.data / "passages/corpora").glob("*.md")}
    shares = []
    for row in bench.table("passages/questions_df.csv"):
        spans = json.loads(row["references"])
        wanted = {at for span in spans for at in range(span["start_index"], span["end_index"])}
        hits = bench.long_texts.search(row["question"], limit=30)
        read = [(hit.source_id, at) for hit in hits for at in offsets[hit.source_id][hit.start : hit.end]][
            :BUDGET
        ]
        shares.append(len(wanted & {at for source, at in read if source == row["corpus_id"]}) / len(wanted))
    print(f"  share of the answer in the first {BUDGET:,} characters: {fmean(shares):.3f}")


def scifact(bench: Bench) -> None:
    def gain(ranks) -> float:
        return sum(1 / math.log2(rank + 2) for rank in ranks)

    for split, limit in (("train", 50), ("test", 50), ("test", 10)):
        scores = []
        for claim, relevant in bench.claims(split):
            sources = list(dict.fromkeys(hit.source_id for hit in bench.science.search(claim, limit=limit)))[
                :10
            ]
            ranks = [rank for rank, source in enumerate(sources) if source in relevant]
            scores.append(gain(ranks) / gain(range(min(len(relevant), 10))))
        print(f"  nDCG@10 on {split}, sources of {limit} hits: {fmean(scores):.3f} ({len(scores)} claims)")


def refusal(bench: Bench) -> None:
    def questions(articles: list[dict], impossible: bool) -> list[str]:
        asked = [each for article in articles for part in article["paragraphs"] for each in part["qas"]]
        return [each["question"] for each in asked if each["is_impossible"] == impossible]

    def report(dataset: Dataset, kind: str, asked: list[str]) -> None:
        asked = random.Random(0).sample(asked, min(SAMPLE, len(asked)))
        share = fmean(dataset.ask(each).status == "unknown" for each in asked)
        print(f"  {kind}: {share:.1%} unknown of {len(asked)}")

    articles = json.loads((bench.data / "squad2/dev-v2.0-half.json").read_bytes())["data"]
    claims = [claim for claim, _ in bench.claims("test")]
    inside, outside = articles[1::2], articles[::2]
    texts = {each["title"]: "\n\n".join(part["context"] for part in each["paragraphs"]) for each in inside}
    squad = bench.dataset("squad", [bench.file(name, name.replace("_", " "), texts[name]) for name in texts])
    report(squad, "squad2, answerable", questions(inside, False))
    report(squad, "squad2, on topic but unanswerable", questions(inside, True))
    report(squad, "squad2, off topic (the other articles' questions)", questions(outside, False))
    long_questions = [row["question"] for row in bench.table("passages/questions_df.csv")]
    report(squad, "squad2, off topic (the passages questions)", long_questions)
    # Both of these corpora hold biomedical papers, so that article is not off their topic.
    unrelated = questions([each for each in articles if each["title"] != "Immune_system"], False)
    report(bench.long_texts, "passages, answerable", long_questions)
    report(bench.long_texts, "passages, off topic (squad2's questions)", unrelated)
    report(bench.science, "scifact, answerable", claims)
    report(bench.science, "scifact, off topic (squad2's questions)", unrelated)


def scale(bench: Bench) -> None:
    """The abstracts, each under as many ids as it takes to reach the size."""
    size = sum(1 for _ in chunks(bench.science.store, bench.science.name))
    copies = math.ceil(LARGE / size)
    rows = [
        row | {"id": f"{row['id']}-{copy}", "copy": str(copy), "shelf": str(number % 100), "kind": "paper"}
        for copy in range(copies)
        for number, row in enumerate(bench.abstracts)
    ]
    dataset = bench.dataset("large", rows)
    queries = [claim for claim, _ in bench.claims("test")]
    for where in (None, {"kind": "paper"}, {"copy": ["0", "1", "2"]}, {"copy": "0", "shelf": "7"}):
        dataset.search(queries[0], where=where)
        waits, started = [], time.process_time()
        for query in queries:
            before = time.perf_counter()
            dataset.search(query, where=where)
            waits.append((time.perf_counter() - before) * 1000)
        cpu = (time.process_time() - started) / len(waits)
        print(
            f"  warm query at {size * copies:,} chunks, where {where}: median {median(waits):.1f} ms, "
            f"95th percentile {quantiles(waits, n=20)[-1]:.1f} ms; {cpu * 1000:.1f} CPU ms"
        )
    folder, edition = bench.scratch / "large", bench.scratch / "edition"
    prose = "".join(f"<p>{Path(row['file']).read_text(encoding='utf-8')}</p>" for row in bench.abstracts[:3])

    def page(_: str) -> Answer:
        return Answer(gzip.compress(f"<h1>Valve</h1><p>Order {edition.read_text()}.</p>{prose}".encode()))

    with serving(1, page) as hosts:
        (folder / "page.txt").write_text(hosts.origins[0] + "/valve\n")
        runs = []
        for code in (f"QX-{number}" for number in range(6)):
            edition.write_text(code)
            runs.append(sitefacts(folder, "run", "page.txt", "--refresh"))
            assert code in dataset.search(code)[0].text
    wall, cpu = (median(getattr(run, name) for run in runs[1:]) for name in ("wall", "cpu"))
    print(f"  one changed page, the whole `run` command: {wall:.2f} s, {cpu:.2f} CPU s")
    print(f"  the whole `search` command: {sitefacts(folder, 'search', queries[0]).wall:.2f} s")
    files = (folder / "sitefacts-data/index").rglob("*")
    print(f"  index: {sum(file.stat().st_size for file in files) / 2**20:.0f} MiB")


PARTS = {part.__name__: part for part in (pdfs, content, passages, scifact, refusal, scale)}


def main(data: Path, parts: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(data.resolve() / "data", Path(scratch))
        for name in parts or PARTS:
            print(name, flush=True)
            PARTS[name](bench)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
