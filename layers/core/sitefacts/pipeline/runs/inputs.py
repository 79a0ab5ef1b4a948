"""A run's input: the entries of a manifest, frozen before any of them applies."""

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import islice
from numbers import Integral

import msgspec
from msgspec.structs import replace

from sitefacts.domain.digests import content_hash, digest
from sitefacts.domain.errors import BadInput
from sitefacts.domain.runs import Entry
from sitefacts.manifests import MAX_MANIFEST_BYTES, read_entries
from sitefacts.settings.dataset import Settings

PART_SIZE = 2000  # entries in one blob

_LIST = "list.json"  # the name under which a program's list is read
_LINE = re.compile(rf"^{_LIST}, line (?=\d)|(?<= on )line (?=\d+(?:\.$| with other))")


@dataclass(frozen=True)
class Input:
    """A run's entries, read to their end. So a bad line is found before anything is applied."""

    parts: list[bytes]
    count: int


def freeze(entries: Iterable[Entry]) -> Input:
    parts, count, remaining = [], 0, iter(entries)
    while part := list(islice(remaining, PART_SIZE)):
        parts.append(msgspec.json.encode(part))
        count += len(part)
    return Input(parts, count)


def request_digest(settings: Settings, entries: Input | None, refresh: bool) -> str:
    """The same for two commands that ask for the same."""
    parts = entries and [content_hash(part) for part in entries.parts]
    return digest(settings.model_dump_json(exclude_defaults=True), parts, refresh)


def manifest_input(data: bytes, name: str, file_name: Callable[[str], str]) -> Input:
    """Raises BadInput. `file_name` turns the `file` column into the name that workers read it by."""

    def located(entry: Entry) -> Entry:
        spec = entry.spec
        return replace(entry, spec=replace(spec, file=file_name(spec.file))) if spec and spec.file else entry

    return freeze(map(located, read_entries(data, name)))


def listed_input(entries: Iterable[object], file_name: Callable[[str], str]) -> Input:
    """A program's entries, read as the JSON manifest that has one on each line. Errors count them from 1."""
    lines, size = [], 0
    for number, entry in enumerate(entries, 1):
        try:
            lines.append(json.dumps(entry, default=_plain).encode())
        except (TypeError, ValueError, RecursionError) as error:
            raise BadInput(f"The list, entry {number}: {error}.") from error
        size += len(lines[-1]) + len(b",\n")
        if size > MAX_MANIFEST_BYTES:
            raise BadInput(f"The list is larger than the limit of {MAX_MANIFEST_BYTES >> 20} MB. Split it.")
    if not lines:
        raise BadInput("The list has no sources.")
    try:
        return manifest_input(b"[" + b",\n".join(lines) + b"]", _LIST, file_name)
    except BadInput as error:
        message = _LINE.sub("entry ", str(error))
        raise BadInput(f"The list, {message}") from None


def _plain(value: object) -> object:
    """What JSON has no form for, but a database or a data frame may well give."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Decimal | date):
        return str(value)
    raise TypeError(f"a {type(value).__name__} cannot stand in a manifest")
