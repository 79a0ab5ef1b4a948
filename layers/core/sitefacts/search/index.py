"""The search index: a folder that holds one dataset's chunks under one embedding model.

Tantivy holds the chunks and is the truth. Each chunk names a row of the vector file, which is written before
the commit that names it. So a commit swaps words and vectors at once, and a crash loses only what it had not
committed.
"""

import io
import shutil
import tarfile
import zlib
from contextlib import suppress
from itertools import combinations
from pathlib import Path
from statistics import fmean

import msgspec
import numpy as np
import tantivy
from numpy.typing import NDArray

from sitefacts.domain.errors import EmbeddingError, StoreError
from sitefacts.search.embedder import Vectors
from sitefacts.search.embeddings import embed_passages
from sitefacts.search.languages import ENGLISH
from sitefacts.settings.embedding import EmbeddingSettings

FORMAT = 2  # an index of format 1 has no labels and only English stems. It is read, and never written
IDENTITY_FILE = "identity.json"
VECTOR_FILE = "vectors"
STAMP_FILE = "stamp"  # which publication the folder has come up to
EVERYONE = "*"  # group names are indexed behind a colon, so none can be mistaken for this

_UNRELATED_TEXTS = (
    "Simmer the onions in butter until they are soft.",
    "The court dismissed the appeal and awarded costs.",
    "Jupiter's largest moon has its own magnetic field.",
    "She equalised with a header in the last minute.",
    "Restart the router after the firmware is installed.",
    "The sonata opens with a slow theme in a minor key.",
)


class IndexDamaged(StoreError):
    def __init__(self) -> None:
        super().__init__(
            "The search index is missing or damaged. `sitefacts run` rebuilds it, fetching nothing."
        )


class Identity(msgspec.Struct, frozen=True):
    """What made the vectors. Queries use these settings, so two models never meet."""

    format: int
    embedding: dict[str, str | int | None]
    dimensions: int
    baseline: float  # the similarity that this model gives to texts with nothing in common

    @property
    def settings(self) -> EmbeddingSettings:
        return EmbeddingSettings.model_validate(self.embedding)

    @property
    def has_labels(self) -> bool:
        return self.format > 1

    @property
    def row_type(self) -> np.dtype[np.void]:
        return np.dtype([("scale", "<f4"), ("values", "i1", (self.dimensions,))])

    def closeness(self, cosines: Vectors) -> Vectors:
        """Similarities on a scale that all models share: 0 for unrelated texts, 1 for the same text."""
        return (cosines - np.float32(self.baseline)) / np.float32(1 - self.baseline)

    def check(self, dimensions: int) -> None:
        if dimensions != self.dimensions:
            raise EmbeddingError(
                f"The model {self.embedding['model']} now gives {dimensions} dimensions, and the index has "
                f"{self.dimensions}. Give a changed model a new name, and the next run rebuilds the index."
            )


class Passage(msgspec.Struct, frozen=True, array_like=True):
    """A chunk as the index keeps it."""

    chunk_id: str
    source_id: str
    version: str  # of the document that it was cut from
    retrieved_at: str
    title: str
    headings: tuple[str, ...]
    page: int | None
    start: int
    end: int
    text: str
    language: str = ENGLISH  # whose stems its terms are


def label_term(name: str, value: str) -> str:
    """A label's name never has a line break."""
    return f"{name}\n{value}"


def create_index(folder: Path, settings: EmbeddingSettings) -> None:
    vectors = embed_passages(settings, _UNRELATED_TEXTS)
    baseline = fmean(float(one @ other) for one, other in combinations(vectors, 2))
    identity = Identity(FORMAT, settings.model_dump(), vectors.shape[1], min(max(baseline, 0.0), 0.95))
    folder.mkdir(parents=True, exist_ok=True)
    tantivy.Index(_schema(), str(folder))
    (folder / VECTOR_FILE).touch()
    (folder / IDENTITY_FILE).write_bytes(msgspec.json.encode(identity))


def open_index(folder: Path) -> tuple[Identity, tantivy.Index]:
    try:
        identity = msgspec.json.decode((folder / IDENTITY_FILE).read_bytes(), type=Identity)
        index = tantivy.Index.open(str(folder))
    except (OSError, ValueError) as error:
        raise IndexDamaged from error
    if identity.format > FORMAT or not (folder / VECTOR_FILE).exists():
        raise IndexDamaged
    index.config_reader("manual")
    return identity, index


def check_index(folder: Path) -> NDArray[np.int64]:
    """The vector rows that committed chunks name. Raises `IndexDamaged` unless all of them are there."""
    identity, index = open_index(folder)
    searcher = index.searcher()
    rows = np.array(numbers(searcher, "row", find(searcher, tantivy.Query.all_query())), np.int64)
    if (folder / VECTOR_FILE).stat().st_size < (rows.max(initial=-1) + 1) * identity.row_type.itemsize:
        raise IndexDamaged
    return rows


def check_files(folder: Path) -> None:
    """Raises `IndexDamaged` if a file of the last commit fails its checksum, on which Tantivy may panic."""
    try:
        segments = msgspec.json.decode((folder / "meta.json").read_bytes())["segments"]
        names = {segment["segment_id"].replace("-", "") for segment in segments}
    except (OSError, msgspec.DecodeError, ValueError, KeyError) as error:
        raise IndexDamaged from error
    for path in folder.iterdir():
        with suppress(FileNotFoundError):  # a writer has merged its segment away
            if path.stem in names and not _has_its_checksum(path.read_bytes()):
                raise IndexDamaged


def _has_its_checksum(file: bytes) -> bool:
    """Each file ends with a footer of JSON, that footer's length, and a magic number."""
    end = len(file) - 8 - int.from_bytes(file[-8:-4], "little")
    with suppress(msgspec.DecodeError, ValueError, KeyError, TypeError):
        return bool(msgspec.json.decode(file[end:-8])["crc"] == zlib.crc32(memoryview(file)[:end]))
    return False


def count(searcher: tantivy.Searcher, query: tantivy.Query) -> int:
    return int(searcher.search(query, 1).count)  # type: ignore[attr-defined]  # missing from the stubs


def find(searcher: tantivy.Searcher, query: tantivy.Query) -> list[tantivy.DocAddress]:
    """Every match, in no useful order."""
    total = count(searcher, query)
    return [address for _, address in searcher.search(query, max(total, 1), count=False).hits]


def numbers(searcher: tantivy.Searcher, field: str, addresses: list[tantivy.DocAddress]) -> list[int]:
    return searcher.fast_field_values(field, addresses)  # type: ignore[return-value]  # unsigned, never absent


def pack_index(folder: Path) -> bytes:
    """The index as one archive. No writer may be open on it."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for path in folder.iterdir():
            archive.add(path, path.name)
    return packed.getvalue()


def unpack_index(packed: bytes, folder: Path) -> None:
    try:
        with tarfile.open(fileobj=io.BytesIO(packed), mode="r:") as archive:
            for member in archive:
                if content := archive.extractfile(member):
                    with (folder / Path(member.name).name).open("wb") as file:
                        shutil.copyfileobj(content, file)
    except tarfile.TarError as error:
        raise IndexDamaged from error


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in ("text", "context"):  # given as stems, since each document has its own language's
        builder.add_text_field(name, tokenizer_name="whitespace", index_option="freq")
    for name in ("source", "group", "label", "language", "code"):
        builder.add_text_field(name, tokenizer_name="raw", index_option="basic")
    builder.add_unsigned_field("row", indexed=True, fast=True)
    builder.add_unsigned_field("digest", fast=True)  # of the text that was embedded
    builder.add_bytes_field("passage", stored=True)
    return builder.build()
