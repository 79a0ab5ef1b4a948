"""A manifest's bytes become its sources."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from sitefacts.domain.errors import BadInput
from sitefacts.domain.runs import Entry
from sitefacts.domain.specs import Spec
from sitefacts.manifests.formats import Flaw, Format, Rows, format_of, shown
from sitefacts.manifests.lists import read_list
from sitefacts.manifests.objects import read_objects
from sitefacts.manifests.rows import blank_columns, guessed_column, read_spec
from sitefacts.manifests.tables import read_delimited
from sitefacts.values.decoding import decode_text

MAX_MANIFEST_BYTES = 256 * 2**20
MAX_MANIFEST_ROWS = 2_000_000
_SHOWN_FLAWS = 50


def read_manifest(data: bytes, name: str) -> Iterator[Spec]:
    return (entry.spec for entry in read_entries(data, name) if entry.spec)


def read_entries(data: bytes, name: str, url_column: str | None = None) -> Iterator[Entry]:
    """Each source once, in order. Drain it before applying any: a flaw in the last row refuses them all."""
    with _flaws_of(name) as note:
        rows = _read_rows(data, format_of(name), url_column)
        yield from _distinct_entries(rows, note, Flaw("the file lists no sources."))


def read_listed(entries: Iterable[object], url_column: str | None = None) -> Iterator[Entry]:
    """The same for a program's dictionaries or URLs. Errors count them from 1."""
    with _flaws_of("The list") as note:
        yield from _distinct_entries(
            read_list(entries, url_column), note, BadInput("The list has no sources.")
        )


@dataclass
class _Flaws:
    first: list[str] = field(default_factory=list)
    count: int = 0

    def add(self, name: str, flaw: Flaw) -> None:
        self.count += 1
        if len(self.first) < _SHOWN_FLAWS:
            self.first.append(f"{name}, {flaw.place}: {flaw}" if flaw.place else f"{name}: {flaw}")

    def __str__(self) -> str:
        more = self.count - len(self.first)
        return "\n".join(
            [*self.first, *([f"And {more:,} more, of {self.count:,} bad rows."] if more else [])]
        )


@contextmanager
def _flaws_of(name: str) -> Iterator[Callable[[Flaw], None]]:
    """Gives a function that notes a bad row. At the end, one BadInput names them all."""
    flaws = _Flaws()
    try:
        yield partial(flaws.add, name)
    except Flaw as flaw:  # nothing after it can be read
        flaws.add(name, flaw)
    if flaws.count:
        raise BadInput(str(flaws))


def _read_rows(data: bytes, format: Format, url_column: str | None) -> Rows:
    if len(data) > MAX_MANIFEST_BYTES:
        raise Flaw(f"the file is larger than the limit of {MAX_MANIFEST_BYTES >> 20} MB. Split it.")
    if format == "xlsx":
        from sitefacts.manifests.workbooks import read_workbook

        return read_workbook(data, url_column)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise Flaw(f"this is a workbook or an archive, not {format}. Save it as xlsx, under that extension.")
    try:
        text, is_certain = decode_text(data)
    except UnicodeDecodeError:
        raise Flaw("the file is not text. Save it as UTF-8.") from None
    if format in ("json", "jsonl"):
        rows = read_objects(text, url_column)
    else:
        rows = read_delimited(text, plain=format == "txt", url_column=url_column)
    return rows if is_certain else _without_guesses(rows)


def _without_guesses(rows: Rows) -> Rows:
    """A wrong letter only mars a title or a label, but it makes a name or an address another one."""
    for row in rows:
        if not isinstance(row, Flaw) and (column := guessed_column(row[1])):
            yield Flaw(
                f"the {column} has a special character that could be read in several ways, since the file is"
                ' not UTF-8. Save the file as UTF-8 (in Excel, "CSV UTF-8").',
                row[0],
            )
        else:
            yield row


def _distinct_entries(rows: Rows, note: Callable[[Flaw], None], if_empty: BadInput) -> Iterator[Entry]:
    # Hashes, not specs, so that a million rows cost little memory.
    seen: dict[str, tuple[str, int, int]] = {}
    count = 0
    for count, row in enumerate(rows, 1):
        if isinstance(row, Flaw):
            note(row)
            continue
        place, cells = row
        if count > MAX_MANIFEST_ROWS:
            raise Flaw(f"there are more rows than the limit of {MAX_MANIFEST_ROWS:,}. Split them up.", place)
        try:
            spec = read_spec(cells)
        except Flaw as flaw:
            note(Flaw(str(flaw), place))
            continue
        address, details = hash(spec.url or spec.file), _hash_details(spec)
        if (first := seen.get(spec.id)) is None:
            seen[spec.id] = place, address, details
            yield Entry(spec.id, spec, blank=blank_columns(cells, spec))
        elif problem := _conflict(spec, first, address, details):
            note(Flaw(problem, place))
    if not count:
        raise if_empty


def _hash_details(spec: Spec) -> int:
    pins = spec.sku, spec.variant, spec.title, spec.pages, spec.open_url, spec.many
    return hash((pins, frozenset(spec.groups), frozenset(spec.labels.items())))


def _conflict(spec: Spec, first: tuple[str, int, int], address: int, details: int) -> str | None:
    place, first_address, first_details = first
    # Two spellings of one canonical URL derive one id, and are one source.
    derived = spec.id == read_spec({"url": spec.url, "file": spec.file}).id
    if address != first_address and not derived:
        return f"the id {shown(spec.id)} has another {'URL' if spec.url else 'file'} on {place}."
    if details == first_details:
        return None
    repeated = "the same page or file" if derived else f"the id {shown(spec.id)}"
    return f"{repeated} is on {place} with other values. Delete one row, or give each an id of its own."
