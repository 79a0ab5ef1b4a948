"""The peak memory of the functions whose input can be large. aws/handlers/memory_limits.py rests on it.

python -m benchmarks.function_memory [ROWS [CHUNKS]]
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
from sitefacts.pipeline.search.index_state import published_indexes
from sitefacts.pipeline.search.index_storage import index_storage
from sitefacts.search.index import open_index
from sitefacts.search.index_writer import IndexWriter
from sitefacts.search.local_model import LocalModel

_WORDS_A_CHUNK = 130
_CHUNKS_A_DOCUMENT = 100


def manifests(functions: Functions, rows: int) -> None:
    functions.configure("large")
    # One letter beyond the Basic Multilingual Plane makes Python keep the whole text at four bytes a letter.
    for extension, label in [("csv", "a"), ("csv", "\U0001f527"), ("json", "\U0001f527"), ("xlsx", "a")]:
        urls = (f"https://shop{number % 50}.example/products/item-{number}?size=3" for number in range(rows))
        with tempfile.TemporaryDirectory() as folder:
            write_manifest(
                ({"url": url, "found_in": label} for url in urls), path := Path(folder, f"a.{extension}")
            )
            data = path.read_bytes()
        call = functions.call("manifest", functions.put(f"manifests/large/{path.name}", data))
        print(
            f"manifest, {extension:4} {label!a:12} {rows:>9,} rows {len(data) / 2**20:6.1f} MB:"
            f" peak {call.peak_megabytes:4.0f} MB, {call.whole_milliseconds / 1000:5.1f} s of CPU"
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


def index(functions: Functions, chunks: int) -> None:
    functions.configure("notes", dataset={"schema": "none", "search": True})
    add_document(functions, "notes", "first")
    functions.call("indexer", {"dataset": "notes"})
    count, megabytes = pad_index(functions, "notes", chunks)
    add_document(functions, "notes", "second")
    calls = {"indexer": functions.call("indexer", {"dataset": "notes"}), "search": search(functions, "notes")}
    for name, call in calls.items():
        print(
            f"{name:8} {count:>9,} chunks {megabytes:6.1f} MB: peak {call.peak_megabytes:4.0f} MB,"
            f" {call.whole_milliseconds / 1000:5.1f} s of CPU"
        )


def main(rows: int = 100_000, chunks: int = 100_000) -> None:
    with built_functions() as functions:
        if chunks:
            index(functions, chunks)
        if rows:
            manifests(functions, rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
