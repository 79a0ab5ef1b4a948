"""Exports: records, observations, chunks or documents, streamed as JSON Lines, CSV or Parquet."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import PurePath
from typing import BinaryIO, Literal

from sitefacts.domain.errors import BadInput, needs_extra
from sitefacts.pipeline.core.json_lines import json_line
from sitefacts.pipeline.core.records import Json, records
from sitefacts.pipeline.core.time_input import read_time
from sitefacts.pipeline.export.history import all_observations, records_as_of
from sitefacts.storage.store import Store

FORMATS = ("jsonl", "csv", "parquet")

Rows = Literal["records", "observations", "chunks", "documents"]

_TEXTS = ("chunks", "documents")
_BY_EXTENSION = {".csv": "csv", ".parquet": "parquet", ".pq": "parquet"}
_NOT_WRITTEN = (".xlsx", ".xls", ".ods", ".tsv", ".xml", ".gz", ".zip")


def format_for(output: str) -> str:
    extension = PurePath(output).suffix.lower()
    if extension in _NOT_WRITTEN:
        raise BadInput(f"An export cannot be a {extension} file. Name it .jsonl, .csv or .parquet.")
    return _BY_EXTENSION.get(extension, "jsonl")


@dataclass(frozen=True)
class Export:
    store: Store
    dataset: str
    format: str = "jsonl"
    rows: Rows = "records"
    as_of: str | datetime | None = None
    groups: Iterable[str] | None = (
        None  # of chunks and documents: only what a reader in these groups may find
    )
    vectors: bool = False  # of chunks

    def __post_init__(self) -> None:
        if self.format not in FORMATS:
            raise BadInput(f"{self.format!r} is not a format. Choose from {', '.join(FORMATS)}.")
        is_text = self.rows in _TEXTS
        if is_text and (self.format != "jsonl" or self.as_of is not None):
            raise BadInput(f"{self.rows.title()} are exported as they are now, and as JSON Lines only.")
        if not is_text and self.groups is not None:
            raise BadInput("Groups apply only to an export of chunks or documents.")
        if self.rows != "chunks" and self.vectors:
            raise BadInput("Vectors apply only to an export of chunks.")

    def write(self, file: BinaryIO) -> None:
        of_observations = self.rows == "observations"
        write_rows(self.store, self.dataset, self._rows(), file, self.format, of_observations=of_observations)

    def _rows(self) -> Iterable[Json]:
        moment = None if self.as_of is None else read_time(self.as_of)
        if self.rows in _TEXTS:
            return self._texts()
        if self.rows == "observations":
            return all_observations(self.store, self.dataset, moment)
        if moment is None:
            return records(self.store, self.dataset)
        return records_as_of(self.store, self.dataset, moment)

    def _texts(self) -> Iterator[Json]:
        with needs_extra("search"):
            from sitefacts.pipeline.search.queries import chunks
            from sitefacts.pipeline.search.texts import documents

        groups = {self.groups} if isinstance(self.groups, str) else set(self.groups or ())
        read = documents if self.rows == "documents" else partial(chunks, vectors=self.vectors)
        for text in read(self.store, self.dataset):
            if self.groups is None or not text["groups"] or groups.intersection(text["groups"]):
                yield text


def write_rows(
    store: Store,
    dataset: str,
    rows: Iterable[Json],
    file: BinaryIO,
    format: str,
    *,
    of_observations: bool = False,
) -> None:
    if format == "jsonl":
        return file.writelines(map(json_line, rows))
    from sitefacts.pipeline.export.columns import Layout

    layout = Layout(store, dataset, of_observations=of_observations)
    if format == "csv":
        from sitefacts.pipeline.export.delimited import write_csv

        return write_csv(layout, rows, file)
    with needs_extra("parquet"):
        from sitefacts.pipeline.export.parquet import write_parquet

    return write_parquet(layout, rows, file)
