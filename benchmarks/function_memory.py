"""Peak memory on the largest inputs that aws/handlers/memory_limits.py lets a function of 512 MB take.

python -m benchmarks.function_memory [manifests] [index]
"""

import random
import sys
import tempfile
from contextlib import closing
from itertools import accumulate
from pathlib import Path
from string import ascii_lowercase
from unittest.mock import patch

import numpy as np
from msgspec.structs import replace

from benchmarks.built_functions import Functions, built_functions
from benchmarks.cold_starts import add_document, search
from sitefacts.documents.reader import read_document
from sitefacts.html.page import Page
from sitefacts.manifests.writing import write_manifest
from sitefacts.pipeline.runs.summary import latest_runs
from sitefacts.pipeline.search.index_state import mark, published_indexes
from sitefacts.pipeline.search.index_storage import index_storage
from sitefacts.search.index import open_index
from sitefacts.search.index_writer import IndexWriter
from sitefacts.search.local_model import LocalModel

# One letter beyond the Basic Multilingual Plane makes Python keep the whole text at four bytes a letter.
_EMOJI = "\U0001f527"
_MANIFESTS = [("csv", _EMOJI, 360_000), ("json", _EMOJI, 295_000), ("xlsx", "a", 130_000)]
# It takes a few sources at a time, and on moto minutes.
_NO_PLANNING = "sys.modules['sitefacts.aws.handlers.intake']._STEP_SECONDS = 0"

_CHUNKS = 115_000
_WORDS_A_CHUNK = 130
_CHUNKS_A_DOCUMENT = 100


def manifests(functions: Functions) -> None:
    functions.configure("large")
    for extension, label, rows in _MANIFESTS:
        path = "products/valves/ball-valve-of-brass-with-a-lever"
        urls = (f"https://shop{number % 50}.example/{path}-{number}?size=3" for number in range(rows))
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, f"a.{extension}")
            write_manifest(({"url": url, "found_in": label} for url in urls), file)
            data = file.read_bytes()
        runs = len(list(latest_runs(functions.store, "large")))
        call = functions.call("manifest", functions.put(f"manifests/large/{file.name}", data), _NO_PLANNING)
        is_taken = len(list(latest_runs(functions.store, "large"))) > runs
        print(
            f"manifest, {extension:4} {label!a:12} {rows:>9,} rows {len(data) / 2**20:6.1f} MB:"
            f" peak {call.peak_megabytes:4.0f} MB, {call.whole_milliseconds / 1000:5.1f} s of CPU,"
            f" {'taken' if is_taken else 'refused'}",
            flush=True,
        )


def pad_index(functions: Functions, dataset: str, chunks: int) -> tuple[int, float]:
    """Add chunks of made-up words, with random vectors. Gives the index's chunks and megabytes."""
    chance, vectors = random.Random(1), np.random.default_rng(1)
    words = ["".join(chance.choices(ascii_lowercase, k=chance.randint(2, 9))) for _ in range(50_000)]
    zipf = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def section(number: int) -> str:
        return (
            f"# Part {number}\n\n{' '.join(chance.choices(words, cum_weights=zipf, k=_WORDS_A_CHUNK))}.\n\n"
        )

    storage, rows = index_storage(functions.store, dataset), published_indexes(functions.store)
    published = rows.value(dataset)
    with (
        patch.object(LocalModel, "embed", lambda _, texts: vectors.random((len(texts), 384), np.float32)),
        patch.object(LocalModel, "count_tokens", lambda _, text: text.count(" ") + 1),
        storage.draft(published.latest) as folder,
    ):
        with closing(IndexWriter(folder)) as writer:
            for number in range(chunks // _CHUNKS_A_DOCUMENT):
                text = "".join(map(section, range(_CHUNKS_A_DOCUMENT)))
                document = read_document(Page(text.encode(), "padding.md", "text/markdown"))
                writer.replace(
                    f"p{number}", document, groups=["none"], labels={}, version="", retrieved_at=""
                )
            writer.commit()
        count, name = open_index(folder)[1].searcher().num_docs, storage.keep(folder, published.stamp)
    rows.update(dataset, lambda _: replace(published, serving=name, latest=name))
    return count, functions.store.blobs.size(storage.place + name) / 2**20


def index(functions: Functions) -> None:
    functions.configure("notes", dataset={"schema": "none", "search": True})
    add_document(functions, "notes", "first")
    functions.call("indexer", {"dataset": "notes"})
    count, megabytes = pad_index(functions, "notes", _CHUNKS)
    mark(functions.store, "notes", ["first"])  # a full index takes no new document
    calls = {"indexer": functions.call("indexer", {"dataset": "notes"}), "search": search(functions, "notes")}
    for name, call in calls.items():
        print(
            f"{name:8} {count:>9,} chunks {megabytes:6.1f} MB: peak {call.peak_megabytes:4.0f} MB,"
            f" {call.whole_milliseconds / 1000:5.1f} s of CPU"
        )


def main(parts: list[str]) -> None:
    with built_functions() as functions:
        for part in parts or ["manifests", "index"]:
            {"manifests": manifests, "index": index}[part](functions)


if __name__ == "__main__":
    main(sys.argv[1:])
