"""Parquet with exact decimals, real timestamps and typed lists.

A file has one type for each column, and the scale of its amounts is known only after the last row. So the
rows wait on disk as text, and are cast on their way into the file.
"""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, islice
from typing import Any, BinaryIO

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sitefacts.pipeline.core.records import Json
from sitefacts.pipeline.export.columns import EVIDENCE, LABELS, Column, Layout, as_text

_LEAST_SCALE = 4  # so that most datasets' type is the same from one export to the next
_BATCHES_A_GROUP = 32
_NESTED = ("array", "object")
_TYPES = {
    "text": pa.string(),
    "labels": pa.map_(pa.string(), pa.string()),
    "integer": pa.int64(),
    "number": pa.float64(),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "date-time": pa.timestamp("us", "UTC"),
}


class _Typing:
    """The type that holds all of one column's values so far: its own, or else text."""

    def __init__(self, column: Column) -> None:
        self.name, self._kind = column.name, column.kind
        self._digits, self._scale = 0, _LEAST_SCALE
        self.spooled = _TYPES["labels" if column.kind == "labels" else "text"]
        self._parts = [_Typing(part) for part in column.parts]

    def admit(self, values: Sequence[Any]) -> Any:
        array = pa.array(values if self._kind == "labels" else as_text(values), self.spooled)
        if self._kind == "decimal":
            self._measure(array)
        elif self._kind in _NESTED:
            self._admit_parts(values)
        else:
            try:
                array.cast(self.type)
            except pa.ArrowInvalid:
                self._kind = "text"
        return array

    def _admit_parts(self, values: Sequence[Any]) -> None:
        names = {part.name for part in self._parts}
        fitting = (
            type(value) is list if self._kind == "array" else type(value) is dict and value.keys() <= names
            for value in values
            if value is not None
        )
        if not all(fitting):
            self._kind = "text"
            return
        for part, inner in zip(self._parts, self._split(values), strict=True):
            part.admit(inner)

    def _split(self, values: Sequence[Any]) -> list[list[Any]]:
        """The values of each of its parts."""
        if self._kind == "array":
            return [[item for value in values for item in value or ()]]
        return [[(value or {}).get(part.name) for value in values] for part in self._parts]

    def cast(self, spooled: Any) -> Any:
        if self._kind not in _NESTED:
            return spooled.cast(self.type)
        return self._build([text and msgspec.json.decode(text) for text in spooled.to_pylist()])

    def _build(self, values: Sequence[Any]) -> Any:
        if self._kind not in _NESTED:
            return pa.array(as_text(values), pa.string()).cast(self.type)
        arrays = [part._build(inner) for part, inner in zip(self._parts, self._split(values), strict=True)]
        nulls = pa.array([value is None for value in values], pa.bool_())
        if self._kind == "object":
            return pa.StructArray.from_arrays(arrays, fields=list(self.type), mask=nulls)
        offsets = pa.array(accumulate((len(value or ()) for value in values), initial=0), pa.int32())
        return pa.ListArray.from_arrays(offsets, arrays[0], mask=nulls)

    def _measure(self, amounts: Any) -> None:
        parts = pc.extract_regex(amounts, r"^-?(?P<whole>[0-9]+)\.?(?P<fraction>[0-9]*)$")
        digits, scale = (pc.max(pc.binary_length(part)).as_py() or 0 for part in parts.flatten())
        self._digits, self._scale = max(self._digits, digits), max(self._scale, scale)
        if parts.null_count > amounts.null_count or self._digits + self._scale > 76:
            self._kind = "text"

    @property
    def type(self) -> Any:
        if self._kind == "array":
            return pa.list_(self._parts[0].type)
        if self._kind == "object":
            return pa.struct([(part.name, part.type) for part in self._parts])
        if self._kind != "decimal":
            return _TYPES[self._kind]
        if self._digits + self._scale > 38:
            return pa.decimal256(76, self._scale)
        return pa.decimal128(38, self._scale)


def write_parquet(layout: Layout, rows: Iterable[Json], file: BinaryIO) -> None:
    columns = [*layout.columns, LABELS, EVIDENCE]
    typings = [_Typing(column) for column in columns]
    as_spooled = pa.schema([(typing.name, typing.spooled) for typing in typings])
    with tempfile.TemporaryFile() as spool:
        with pa.ipc.new_stream(
            spool, as_spooled, options=pa.ipc.IpcWriteOptions(compression="lz4")
        ) as stream:
            for batch in layout.batches(rows, columns):
                arrays = [typing.admit(values) for typing, values in zip(typings, batch, strict=True)]
                stream.write_batch(pa.record_batch(arrays, schema=as_spooled))
        spool.seek(0)
        schema = pa.schema([(typing.name, typing.type) for typing in typings])
        with pq.ParquetWriter(file, schema) as writer:
            for group in _row_groups(iter(pa.ipc.open_stream(spool))):
                arrays = [typing.cast(each) for typing, each in zip(typings, group.columns, strict=True)]
                writer.write_table(pa.table(arrays, schema=schema))


def _row_groups(batches: Iterator[Any]) -> Iterator[Any]:
    while group := list(islice(batches, _BATCHES_A_GROUP)):
        yield pa.Table.from_batches(group)
