"""A dataset's JSON Schema: reading it from a file, naming its version, and holding records to it."""

import json
import re
import unicodedata
from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from sitefacts.domain.digests import digest
from sitefacts.domain.errors import BadInput
from sitefacts.domain.product_schema import FIELDS, SCHEMA
from sitefacts.domain.records import STAMPS
from sitefacts.extraction.fields.shapes import Shape
from sitefacts.settings.rules import ExtraField, FieldRule, Recipe
from sitefacts.values.currencies import CODES
from sitefacts.values.decoding import as_text

if TYPE_CHECKING:
    from jsonschema_rs import Validator

MAX_SCHEMA_BYTES = 2**20
# The mappers that need no setting.
BY_LABEL, BY_PIPELINE = "labels", "pipeline"

_NO_RULE = FieldRule.model_construct()
_STAMPED = ("text", "link", "date", "date-time")
# The product's fields that a dataset's mapper is asked for. The others depend on the role of an amount, or
# are no words of the page.
_PROPOSED = (
    *("name", "brand", "sku", "gtin", "variant", "availability"),
    *("price", "list_price", "price_low", "price_high", "currency", "unit"),
)
_TITLE_ONLY = {
    "version": "text",
    "type": "object",
    "properties": {"title": {"type": ["string", "null"]}},
    "required": ["title"],
}
_OWN_FORMATS = {
    "decimal": lambda text: re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", text) is not None,
    "currency": lambda text: text in CODES,
}


def schema_of(recipe: Recipe) -> dict[str, Any]:
    if isinstance(recipe.record_schema, dict):
        return recipe.record_schema
    if recipe.record_schema == "none":
        return _TITLE_ONLY
    if not recipe.extra_fields:
        return SCHEMA
    extra = {name: _schema_of_extra(field) for name, field in recipe.extra_fields.items()}
    return SCHEMA | {"properties": FIELDS | extra}


def _schema_of_extra(field: ExtraField) -> dict[str, Any]:
    is_json_type = field.type in ("string", "number", "integer", "boolean")
    entry = {"type": field.type} if is_json_type else {"type": "string", "format": field.type}
    whole = {"type": "array", "items": entry} if field.many else entry
    return {**whole, "type": [whole["type"], "null"]}


def shape_of(recipe: Recipe) -> Shape:
    return _shape(msgspec.json.encode(schema_of(recipe)))


def fields_for(mapper: str | None, recipe: Recipe) -> dict[str, Shape]:
    """The fields that one mapper fills, as `mapper_of` names it."""
    shapes = shape_of(recipe).properties
    return {name: shape for name, shape in shapes.items() if mapper_of(shape, recipe) == mapper}


def mapper_of(shape: Shape, recipe: Recipe) -> str | None:
    """What fills a top-level field. None stands for selectors and paths, and "" for no rule at all."""
    name, rule = shape.path, recipe.fields.get(shape.path) or _NO_RULE
    if rule.source("") is None:
        return None
    if rule.mapper:
        return rule.mapper
    if rule.pattern:
        return BY_LABEL
    if recipe.has_own_schema and name in STAMPS and shape.kind in _STAMPED and not rule.labels:
        return BY_PIPELINE
    if name in recipe.extra_fields:
        return "model" if recipe.mapper == "model" and (rule.inferred or not rule.labels) else BY_LABEL
    if recipe.mapper == "product":
        if name in FIELDS and not rule.labels:
            return "product"
    elif recipe.mapper and (recipe.has_own_schema or name in _PROPOSED):
        return recipe.mapper
    return BY_LABEL if _has_labels(rule) else ""


def _has_labels(rule: FieldRule) -> bool:
    return bool(rule.labels or rule.pattern) or any(map(_has_labels, rule.fields.values()))


def schema_version(recipe: Recipe) -> str:
    """The declared version and a hash of the content, so that any change is a new version."""
    schema = schema_of(recipe)
    return f"{schema.get('version', '0')}+{digest(schema)[:12]}"


def read_schema(path: Path | str) -> dict[str, Any]:
    schema = read_json(Path(path))
    try:
        check_schema(schema)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from error
    # Editors on macOS may save an accent as a character of its own, which is no change of schema.
    return dict(json.loads(unicodedata.normalize("NFC", json.dumps(schema, ensure_ascii=False))))


def read_json(path: Path) -> Any:
    """A small JSON file, as an editor has saved it."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_SCHEMA_BYTES + 1)
        if len(data) > MAX_SCHEMA_BYTES:
            raise ValueError(f"the file is larger than the limit of {MAX_SCHEMA_BYTES >> 20} MB")
        value = json.loads(re.sub(r"\r\n?", "\n", as_text(data)), object_pairs_hook=_without_repeats)
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()  # it must be storable as JSON
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from error
    except json.JSONDecodeError as error:
        raise BadInput(
            f"{path}, line {error.lineno}: this is not valid JSON: {error.msg} (column {error.colno}). "
            "JSON has no comments, trailing commas or curly quotes."
        ) from error
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path}: {error}.") from error
    return value


def check_schema(schema: Any) -> None:
    if not isinstance(schema, dict):
        raise BadInput('a schema must be a JSON object with "properties".')
    if "2020-12" not in str(schema.get("$schema", "2020-12")):
        raise BadInput('"$schema" must be "https://json-schema.org/draft/2020-12/schema", or be left out.')
    _validator(msgspec.json.encode(schema))
    if not Shape(schema).properties:
        raise BadInput('the schema names no fields: list them under "properties".')


def check_shape(data: Any, recipe: Recipe | None = None) -> str | None:
    """Why the data is not a valid record, or None if it is one."""
    try:
        violation = find_violation(data, recipe or Recipe())
    except UnicodeEncodeError:
        return "A value holds half of a Unicode character."
    return violation[1] if violation else None


def find_violation(data: Any, recipe: Recipe) -> tuple[str, str] | None:
    """The reason code and the sentence for the first way in which data breaks the schema."""
    encoded = msgspec.json.encode(schema_of(recipe))
    if extra := _extra_property(data, _shape(encoded)):
        return "schema_invalid", f"The schema has no field {extra!r}."
    for error in _validator(encoded).iter_errors(data):
        path = ".".join(map(str, error.instance_path)) or "The record"
        if error.instance is None:
            return "schema_required_field", f"{path} is required, but has no value."
        reason = "schema_required_field" if error.kind.name == "required" else "schema_invalid"
        return reason, f"{path}: {error.message[:200]}."
    return None


def _extra_property(data: Any, shape: Shape) -> str | None:
    """A schema need not forbid extra properties itself: a field that it does not name is never allowed."""
    if isinstance(data, list) and shape.kind == "array":
        members = [(shape.items, item) for item in data]
    elif isinstance(data, dict) and shape.properties:
        if extra := data.keys() - shape.properties.keys():
            return f"{shape.path}.{min(extra)}".lstrip(".")
        members = [(shape.properties[name], value) for name, value in data.items()]
    else:
        return None
    return next(filter(None, (_extra_property(value, member) for member, value in members)), None)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise ValueError(f"the key {key!r} appears twice in one object")
    return dict(pairs)


@lru_cache(maxsize=32)
def _shape(encoded: bytes) -> Shape:
    return Shape(msgspec.json.decode(encoded))


@lru_cache(maxsize=32)
def _validator(encoded: bytes) -> "Validator":
    import jsonschema_rs

    try:
        return jsonschema_rs.Draft202012Validator(
            msgspec.json.decode(encoded),
            formats=_OWN_FORMATS,
            validate_formats=True,
            ignore_unknown_formats=False,
            offline=True,
        )
    except jsonschema_rs.ValidationError as error:
        place = "/".join(map(str, error.instance_path))
        problem = error.message.partition(". Adjust")[0]
        if "Retrieval is disabled" in problem:
            problem = f'{problem.partition(" is not")[0]} is in another file. Copy it under "$defs"'
        raise BadInput(f"the schema is not valid{f' at {place}' if place else ''}: {problem}.") from error
    except ValueError as error:
        raise BadInput(f"the schema is not valid: {error}.") from error
