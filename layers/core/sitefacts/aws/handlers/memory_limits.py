"""What a function's memory can hold. Past that, Lambda would stop it and give no reason.

The figures are those of benchmarks/function_memory.py, with a margin.
"""

import io
import math
import os
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache

from sitefacts.aws.storage.buckets import S3Blobs
from sitefacts.domain.errors import BadInput, SitefactsError
from sitefacts.domain.runs import Entry
from sitefacts.storage.layout import Folder
from sitefacts.storage.protocols import Missing

MANIFEST_BASE_MEGABYTES = 112  # before it has read anything, with Lambda's own runtime
_BYTES_A_MANIFEST_BYTE = 12
_BYTES_A_MANIFEST_ROW = 1000

_INDEX_BASE_MEGABYTES = 272  # with the embedding model
_BYTES_AN_INDEX_BYTE = 1.5
_FULL_INDEX = 0.85  # of the limit; the rest is for what one invocation adds, and for documents that grow


class IndexTooLarge(SitefactsError):
    def __init__(self, dataset: str, size: int) -> None:
        super().__init__(
            f"The search index of {dataset} has {size >> 20} MB, and a function of {_megabytes():g} MB"
            f" can load {most_index_bytes() / 2**20:.0f} MB. Raise SearchMemory."
        )


def _megabytes() -> float:
    return float(os.environ.get("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", math.inf))


def _free_bytes(base_megabytes: int) -> float:
    return (_megabytes() - base_megabytes) * 2**20


def most_manifest_bytes() -> float:
    return _free_bytes(MANIFEST_BASE_MEGABYTES) / _BYTES_A_MANIFEST_BYTE


def most_index_bytes() -> float:
    return _free_bytes(_INDEX_BASE_MEGABYTES) / _BYTES_AN_INDEX_BYTE


def check_manifest_size(name: str, data: bytes) -> None:
    """A workbook counts as what it unpacks to."""
    size = len(data)
    if name.lower().endswith(".xlsx"):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(data)) as archive:
            size = max(size, sum(member.file_size for member in archive.infolist()))
    if size > most_manifest_bytes():
        raise _manifest_too_large(name, f"{most_manifest_bytes() / 2**20:,.0f} MB, unpacked")


def limited_entries(name: str, entries: Iterable[Entry]) -> Iterator[Entry]:
    most = _free_bytes(MANIFEST_BASE_MEGABYTES) / _BYTES_A_MANIFEST_ROW
    for count, entry in enumerate(entries, 1):
        if count > most:
            raise _manifest_too_large(name, f"{count - 1:,} sources")
        yield entry


def _manifest_too_large(name: str, limit: str) -> BadInput:
    return BadInput(
        f"{name} has more than a function of {_megabytes():g} MB can read, which is {limit}. Split it,"
        " give it to `sitefacts run --stack`, or raise ManifestMemory."
    )


def check_index_size(bucket: str, dataset: str, name: str) -> int:
    """Gives the size of the dataset's index of this name. Raises IndexTooLarge."""
    try:
        size = _size(bucket, f"{Folder.INDEX}/{dataset}/{name}")
    except Missing:  # whoever loads it deals with that
        return 0
    if size > most_index_bytes():
        raise IndexTooLarge(dataset, size)
    return size


def why_index_is_full(dataset: str, size: int) -> str | None:
    if size <= _FULL_INDEX * most_index_bytes():
        return None
    return (
        f"The search index of {dataset} has {size >> 20} MB, which is full for a function of"
        f" {_megabytes():g} MB. Raise SearchMemory. Until then it takes changes, but new documents wait."
    )


@lru_cache(maxsize=64)
def _size(bucket: str, key: str) -> int:
    """An index's archive never changes."""
    return S3Blobs(bucket).size(key)
