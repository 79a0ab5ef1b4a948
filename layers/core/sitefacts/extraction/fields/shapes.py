"""What a JSON Schema says of one value, as far as reading it from a page needs to know."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal
from urllib.parse import unquote

from sitefacts.html.text import tidy
from sitefacts.values.money import format_amount

Kind = Literal[
    "object", "array", "enum", "boolean", "integer", "number", "decimal", "currency",
    "date", "date-time", "link", "email", "text",
]  # fmt: skip

MAX_DEPTH = 16
NUMERIC = ("integer", "number", "decimal")
UNKNOWN = "unknown"

_FORMATS: dict[str, Kind] = {
    "decimal": "decimal",
    "currency": "currency",
    "date": "date",
    "date-time": "date-time",
    "uri": "link",
    "iri": "link",
    "uri-reference": "link",
    "email": "email",
}
_TYPES: tuple[Kind, ...] = ("object", "array", "number", "integer", "boolean")


class Shape:
    """One place in a schema, with its references followed. `path` is the field's dotted name."""

    def __init__(
        self, schema: Any, root: dict[str, Any] | None = None, path: str = "", *, is_listed: bool = False
    ) -> None:
        self.root: dict[str, Any] = schema if root is None else root
        self.path = path
        self.is_listed = is_listed  # within a list, so that the path has many values
        self.schema = schema
        self._parts = list(self._flatten(schema, set()))

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]

    def get(self, keyword: str) -> Any:
        return next((part[keyword] for part in self._parts if keyword in part), None)

    @cached_property
    def types(self) -> set[str]:
        declared = (part["type"] for part in self._parts if "type" in part)
        return {name for names in declared for name in ([names] if isinstance(names, str) else names)}

    @cached_property
    def options(self) -> list[Any]:
        return [
            option
            for part in self._parts
            for option in ([part["const"]] if "const" in part else part.get("enum", ()))
        ]

    @property
    def nullable(self) -> bool:
        return "null" in self.types or None in self.options or not (self.types or self.options)

    @property
    def unknown(self) -> str | None:
        """What stands for a value that the page does not give: an enum's option "unknown", or else null."""
        return next((each for each in self.options if str(each).lower() == UNKNOWN), None)

    @cached_property
    def required(self) -> set[str]:
        return {name for part in self._parts for name in part.get("required", ())}

    @cached_property
    def properties(self) -> dict[str, "Shape"]:
        found: dict[str, list[Any]] = {}
        for part in self._parts:
            for name, schema in part.get("properties", {}).items():
                found.setdefault(name, []).append(schema)
        return {
            name: Shape(
                {"allOf": schemas},
                self.root,
                f"{self.path}.{name}" if self.path else name,
                is_listed=self.is_listed,
            )
            for name, schemas in found.items()
        }

    @cached_property
    def items(self) -> "Shape":
        return Shape(self.get("items"), self.root, self.path, is_listed=True)

    @property
    def entry(self) -> "Shape":
        """The shape of a list's items, or else this one."""
        return self.items if self.kind == "array" else self

    @cached_property
    def kind(self) -> Kind:
        if self.properties:
            return "object"
        if any(isinstance(option, str) for option in self.options):
            return "enum"
        if typed := next((kind for kind in _TYPES if kind in self.types), None):
            return typed
        if formatted := _FORMATS.get(self.get("format")):
            return formatted
        if self._admits("12.50", but_not="12x50") and not self._admits("12.50.1", but_not="x"):
            return "decimal"
        return "currency" if re.search(r"currency(_?code)?$", self.name, re.IGNORECASE) else "text"

    def leaves(self, value: Any, depth: int = 0) -> Iterator[tuple["Shape", Any]]:
        """Each scalar within a value that is not null, with its shape."""
        if isinstance(value, dict) and depth < MAX_DEPTH:
            for name, member in value.items():
                yield from self.member(name).leaves(member, depth + 1)
        elif isinstance(value, list) and depth < MAX_DEPTH:
            for member in value:
                yield from self.items.leaves(member, depth + 1)
        elif value not in (None, self.unknown):
            yield self, value

    def gaps(self, value: Any) -> list[str]:
        """The paths at which a value has nothing."""
        if value in (None, [], self.unknown):
            return [self.path]
        members = self.properties.items() if isinstance(value, dict) else ()
        return [path for name, member in members for path in member.gaps(value.get(name))]

    def coerce(self, value: Any, depth: int = 0) -> Any:
        """The value with each number in the schema's form: others write 12.5 for "12.50", and the reverse."""
        if isinstance(value, dict) and depth < MAX_DEPTH:
            optional = (item for item in self.properties.items() if item[1].nullable or item[1].unknown)
            absent = {name: member.unknown for name, member in optional}
            return absent | {name: self.member(name).coerce(item, depth + 1) for name, item in value.items()}
        if isinstance(value, list) and depth < MAX_DEPTH:
            return [self.items.coerce(item, depth + 1) for item in value]
        if self.kind in NUMERIC and re.fullmatch(r"-?[0-9]{1,30}(\.[0-9]{1,30})?", str(value)):
            typed = self.number(Decimal(str(value)))
            return value if typed is None else typed
        value = (tidy(value) or None) if isinstance(value, str) else value
        return self.unknown if value is None else value

    def number(self, number: Decimal) -> str | int | float | None:
        if self.kind == "decimal":
            return format_amount(number)
        if number == number.to_integral_value():
            return int(number)
        return None if self.kind == "integer" else float(number)

    def member(self, name: str) -> "Shape":
        return self.properties.get(name) or Shape({}, self.root, name)

    def _admits(self, text: str, *, but_not: str) -> bool:
        try:
            pattern = re.compile(self.get("pattern") or "")
        except re.error:  # a schema's patterns are ECMAScript's, which has syntax that Python lacks
            return False
        return bool(pattern.search(text)) and not pattern.search(but_not)

    def _flatten(self, schema: Any, followed: set[str]) -> Iterator[dict[str, Any]]:
        if not isinstance(schema, dict):
            return
        yield schema
        if (reference := schema.get("$ref")) and reference not in followed:
            followed.add(reference)
            yield from self._flatten(self._resolve(reference), followed)
        for keyword in ("allOf", "anyOf", "oneOf"):
            for part in schema.get(keyword, ()):
                yield from self._flatten(part, followed)

    def _resolve(self, reference: str) -> Any:
        address, _, pointer = reference.partition("#")
        if (address and address != self.root.get("$id")) or pointer[:1] not in ("", "/"):
            definitions = self.root.get("$defs", {}).values()
            named = (part for part in definitions if isinstance(part, dict))
            return next((p for p in named if reference in (p.get("$id"), f"#{p.get('$anchor')}")), None)
        target: Any = self.root
        for step in unquote(pointer).split("/")[1:]:
            key = step.replace("~1", "/").replace("~0", "~")
            target = target[int(key)] if isinstance(target, list) else target.get(key, {})
        return target
