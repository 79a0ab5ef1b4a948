"""A run's input: the entries of a manifest, frozen before any of them applies."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import msgspec
from msgspec.structs import replace

from sitefacts.domain.digests import content_hash, digest
from sitefacts.domain.runs import Entry
from sitefacts.settings.dataset import Settings

PART_SIZE = 2000  # entries in one blob


@dataclass(frozen=True)
class Input:
    """A run's entries, read to their end. So a bad line is found before anything is applied."""

    parts: list[bytes]
    count: int
    names_files: bool = False

    def entries(self) -> Iterator[Entry]:
        return (entry for part in self.parts for entry in msgspec.json.decode(part, type=list[Entry]))


def freeze(entries: Iterable[Entry]) -> Input:
    parts, count, remaining = [], 0, iter(entries)
    names_files = False
    while part := list(islice(remaining, PART_SIZE)):
        parts.append(msgspec.json.encode(part))
        count += len(part)
        names_files = names_files or any(entry.spec and entry.spec.file for entry in part)
    return Input(parts, count, names_files)


def request_digest(settings: Settings, entries: Input | None, refresh: bool) -> str:
    """The same for two commands that ask for the same."""
    parts = entries and [content_hash(part) for part in entries.parts]
    return digest(settings.model_dump_json(exclude_defaults=True), parts, refresh)


def manifest_input(
    data: bytes, name: str, file_name: Callable[[str], str], url_column: str | None = None
) -> Input:
    """Raises BadInput. `file_name` turns the `file` column into the name that workers read it by."""
    from sitefacts.manifests.reading import read_entries

    return located_input(read_entries(data, name, url_column), file_name)


def listed_input(
    entries: Iterable[object], file_name: Callable[[str], str], url_column: str | None = None
) -> Input:
    """The same for a program's entries."""
    from sitefacts.manifests.reading import read_listed

    return located_input(read_listed(entries, url_column), file_name)


def located_input(entries: Iterable[Entry], file_name: Callable[[str], str]) -> Input:
    def located(entry: Entry) -> Entry:
        spec = entry.spec
        return replace(entry, spec=replace(spec, file=file_name(spec.file))) if spec and spec.file else entry

    return freeze(map(located, entries))
