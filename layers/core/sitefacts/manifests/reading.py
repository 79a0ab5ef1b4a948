"""A manifest's bytes become its sources."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from sitefacts.domain.errors import BadInput
from sitefacts.domain.runs import Entry
from sitefacts.domain.specs import Spec
from sitefacts.manifests.formats import Flaw, Format, Row, format_of, shown
from sitefacts.manifests.lists import read_list
from sitefacts.manifests.objects import read_objects
from sitefacts.manifests.rows import blank_columns, guessed_column, read_spec
from sitefacts.manifests.tables import read_delimited
from sitefacts.values.decoding import decode_text

MAX_MANIFEST_BYTES = 256 * 2**20
MAX_MANIFEST_ROWS = 2_000_000


def read_manifest(data: bytes, name: str) -> Iterator[Spec]:
    return (entry.spec for entry in read_entries(data, name) if entry.spec)


def read_entries(data: bytes, name: str) -> Iterator[Entry]:
    """Each source once, in order. Drain it before applying any: a flaw in the last row refuses them all."""
    with _flaws_of(name):
        yield from _distinct_entries(_read_rows(data, format_of(name)), Flaw("the file lists no sources."))


def read_listed(entries: Iterable[object]) -> Iterator[Entry]:
    """The same for a program's dictionaries or URLs. Errors count them from 1."""
    with _flaws_of("The list"):
        yield from _distinct_entries(read_list(entries), BadInput("The list has no sources."))


@contextmanager
def _flaws_of(name: str) -> Iterator[None]:
    try:
        yield
    except Flaw as flaw:
        raise BadInput(f"{name}, {flaw.place}: {flaw}" if flaw.place else f"{name}: {flaw}") from flaw


def _read_rows(data: bytes, format: Format) -> Iterator[Row]:
    if len(data) > MAX_MANIFEST_BYTES:
        raise Flaw(f"the file is larger than the limit of {MAX_MANIFEST_BYTES >> 20} MB. Split it.")
    if format == "xlsx":
        from sitefacts.manifests.workbooks import read_workbook

        return read_workbook(data)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise Flaw(f"this is a workbook or an archive, not {format}. Save it as xlsx, under that extension.")
    try:
        text, is_certain = decode_text(data)
    except UnicodeDecodeError:
        raise Flaw("the file is not text. Save it as UTF-8.") from None
    rows = read_objects(text) if format in ("json", "jsonl") else read_delimited(text, plain=format == "txt")
    return rows if is_certain else _without_guesses(rows)


def _without_guesses(rows: Iterator[Row]) -> Iterator[Row]:
    """A wrong letter only mars a title or a label, but it makes a name or an address another one."""
    for place, cells in rows:
        if column := guessed_column(cells):
            raise Flaw(
                f"the {column} has a special character that could be read in several ways, since the file is"
                ' not UTF-8. Save the file as UTF-8 (in Excel, "CSV UTF-8").',
                place,
            )
        yield place, cells


def _distinct_entries(rows: Iterator[Row], if_empty: BadInput) -> Iterator[Entry]:
    # Hashes, not specs, so that a million rows cost little memory.
    seen: dict[str, tuple[str, int, int]] = {}
    for count, (place, cells) in enumerate(rows, 1):
        if count > MAX_MANIFEST_ROWS:
            raise Flaw(f"there are more rows than the limit of {MAX_MANIFEST_ROWS:,}. Split them up.", place)
        try:
            spec = read_spec(cells)
        except Flaw as flaw:
            raise Flaw(str(flaw), place) from None
        address, details = hash(spec.url or spec.file), _hash_details(spec)
        if (first := seen.get(spec.id)) is None:
            seen[spec.id] = place, address, details
            yield Entry(spec.id, spec, blank=blank_columns(cells, spec))
        elif problem := _conflict(spec, first, address, details):
            raise Flaw(problem, place)
    if not seen:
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
