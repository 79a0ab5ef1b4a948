"""Rows as columns. The schema decides which there are and their order, never the data."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import Any, Literal, NamedTuple

import msgspec

from sitefacts.extraction.fields.schemas import schema_of
from sitefacts.extraction.fields.shapes import Shape
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.records import Json
from sitefacts.settings.dataset import Settings
from sitefacts.storage.store import Store

Kind = Literal[
    "text", "decimal", "integer", "number", "boolean", "date", "date-time", "labels", "array", "object"
]

_BATCH = 500
_DEEPEST = 4  # objects below this stay JSON, since a schema may refer to itself
_TYPED: tuple[Kind, ...] = ("decimal", "integer", "number", "boolean", "date", "date-time")
_NOTHING: Json = {}
_encode = msgspec.json.Encoder().encode


class Column(NamedTuple):
    name: str
    kind: Kind
    path: tuple[str, ...]  # within a row as JSON Lines has it
    parts: tuple["Column", ...] = ()  # a list's one item, or the members of an object in a list


def _column(path: str, kind: Kind = "text", name: str = "") -> Column:
    steps = tuple(path.split("."))
    return Column(name or steps[-1], kind, steps)


_OF_RECORDS = (*map(_column, ("id", "url", "status", "reason")), _column("last_attempt_at", "date-time"))
_OF_OBSERVATIONS = (
    _column("id"),
    _column("provenance.requested_url", name="url"),
    _column("generation", "integer"),
    _column("observed_at", "date-time"),
    _column("outcome"),
    _column("origin"),
)
_OF_BOTH = (
    _column("last_known_price.price", "decimal", "last_known_price"),
    _column("last_known_price.currency", name="last_known_currency"),
    _column("last_known_price.tax", name="last_known_tax"),
    _column("last_known_price.price_quantity", "integer", "last_known_quantity"),
    _column("last_known_price.unit", name="last_known_unit"),
    _column("last_known_price.retrieved_at", "date-time", "last_known_at"),
    _column("quality.schema_valid", "boolean"),
    _column("quality.evidence_check"),
    *(_column(f"provenance.{name}", "date-time") for name in ("retrieved_at", "extracted_at", "changed_at")),
    _column("provenance.final_url"),
    _column("provenance.http_status", "integer"),
    _column("provenance.title", name="page_title"),
    _column("provenance.language", name="page_language"),
    *(_column(f"provenance.{name}") for name in ("content_hash", "schema_version", "extractor_version")),
    _column("other_data"),
)
_CORRECTIONS = (_column("decision"), _column("withdrawn_by"))  # of observations
_OF_ITEMS = (_column("listed_by"),)
EVIDENCE = _column("evidence")
LABELS = _column("labels", "labels")


class _Labelled(msgspec.Struct):
    labels: dict[str, msgspec.Raw] = {}


class _LabelsOfSource(msgspec.Struct):
    spec: _Labelled


class Layout:
    def __init__(self, store: Store, dataset: str, *, of_observations: bool) -> None:
        self._store, self._dataset = store, dataset
        shape = Shape(_schema(saved_settings(store, dataset)))
        leading = _OF_OBSERVATIONS if of_observations else _OF_RECORDS
        has_lists = next(store.lists(dataset).scan(), None) is not None
        trailing = _CORRECTIONS if of_observations else _OF_ITEMS if has_lists else ()
        # A warehouse takes names that differ only in case for the same.
        taken = {
            column.name
            for column in (*_OF_RECORDS, *_OF_OBSERVATIONS, *_OF_BOTH, *trailing, EVIDENCE, LABELS)
        }
        fields = []
        for column in _fields(shape, ("data",)):
            name = column.name
            while name.lower() in taken or name.startswith("labels."):
                name = f"data.{name}"
            taken.add(name.lower())
            fields.append(column._replace(name=name))
        self.columns = [*leading, *fields, *_OF_BOTH, *trailing]
        self._tree = _tree(column.path[1:] for column in fields)

    def label_columns(self) -> list[Column]:
        """One for each label that any source has."""
        decode, names = msgspec.json.Decoder(_LabelsOfSource).decode, set[str]()
        for row in self._store.table.scan(self._store.sources(self._dataset).pk):
            names.update(decode(row.value).spec.labels)
        return [Column(f"labels.{name}", "text", ("labels", name)) for name in sorted(names)]

    def batches(self, rows: Iterable[Json], columns: Sequence[Column]) -> Iterator[list[Sequence[Any]]]:
        """Each column's values, for some rows at a time."""
        runs = [
            (parent, [column.path[-1] for column in run])
            for parent, run in groupby(columns, key=lambda column: column.path[:-1])
        ]
        with_evidence = EVIDENCE in columns

        # Each row is let go of at once. A batch of them, nested as they are, doubles the time.
        def flatten(row: Json) -> list[Any]:
            row["other_data"] = _without_column(row["data"] or _NOTHING, self._tree) or None
            row["evidence"] = with_evidence and _encode(row["evidence"]).decode()
            values: list[Any] = []
            for parent, names in runs:
                holder = row
                for step in parent:
                    holder = inner if type(inner := holder.get(step)) is dict else _NOTHING
                values += map(holder.get, names)
            return values

        flat = map(flatten, rows)
        while batch := list(islice(flat, _BATCH)):
            yield list(zip(*batch, strict=True))


def as_text(values: Sequence[Any]) -> list[str | None]:
    """What is not text already is written as JSON."""
    return [value if value is None or type(value) is str else _encode(value).decode() for value in values]


def _schema(settings: Settings) -> Json:
    """The dataset's, with the extra fields of all its sites."""
    whole, *of_sites = (schema_of(settings.recipe_for(host)) for host in ("", *settings.dataset.sites))
    for schema in of_sites:
        known = whole.get("properties", {})
        if added := {name: each for name, each in schema.get("properties", {}).items() if name not in known}:
            whole = whole | {"properties": known | added}
    return whole


def _fields(shape: Shape, path: tuple[str, ...]) -> Iterator[Column]:
    for name, member in shape.properties.items():
        if member.properties and len(path) < _DEEPEST:
            yield from _fields(member, (*path, name))
        else:
            yield _typed(member, member.path)._replace(path=(*path, name))


def _typed(shape: Shape, name: str, depth: int = 0) -> Column:
    if shape.kind == "array" and depth < _DEEPEST:
        return Column(name, "array", (), (_typed(shape.items, "item", depth + 1),))
    if shape.properties and 0 < depth < _DEEPEST:
        members = (_typed(member, key, depth + 1) for key, member in shape.properties.items())
        return Column(name, "object", (), tuple(members))
    return Column(name, next((each for each in _TYPED if each == shape.kind), "text"), ())


def _tree(paths: Iterable[tuple[str, ...]]) -> Json:
    tree: Json = {}
    for path in paths:
        branch = tree
        for step in path:
            branch = branch.setdefault(step, {})
    return tree


def _without_column(data: Json, tree: Json) -> Json:
    """The values of a record from an earlier schema, or of a document, that would otherwise be lost."""
    left = {}
    for name, value in data.items():
        if value is None or (branch := tree.get(name)) == _NOTHING:
            continue
        if branch is None or type(value) is not dict:
            left[name] = value
        elif inner := _without_column(value, branch):
            left[name] = inner
    return left
