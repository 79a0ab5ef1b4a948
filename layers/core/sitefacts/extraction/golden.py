"""Golden cases: saved pages with what must be read from them, to check before a change of rules."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from sitefacts.domain.errors import BadInput
from sitefacts.domain.records import EXTRACTED_AT
from sitefacts.domain.urls import host_of
from sitefacts.domain.verdicts import Extraction
from sitefacts.extraction.extractor import extract
from sitefacts.extraction.fields.reader import same
from sitefacts.extraction.fields.schemas import read_json, shape_of
from sitefacts.extraction.fields.shapes import Shape
from sitefacts.settings.rules import Recipe

_CASE, _PAGE, _ANSWER = "case.json", "page.html", "answer.txt"


class Expected(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    outcome: Literal["accepted", "review", "rejected"]
    reason: str | None = None
    data: dict[str, Any] | None = None  # a field that is left out is not checked


class Case(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    url: str
    expected: Expected
    content_type: str | None = None
    requested_url: str | None = None
    sku: str | None = None
    variant: str | None = None
    proposed: dict[str, Any] | None = None


class Checked(NamedTuple):
    name: str
    differences: list[str]  # none: the case passes


def save_case(
    folder: Path,
    body: bytes,
    url: str,
    extraction: Extraction,
    *,
    content_type: str | None = None,
    requested_url: str | None = None,
    sku: str | None = None,
    variant: str | None = None,
    answer: str | None = None,
    proposed: dict[str, Any] | None = None,
) -> None:
    """Make `folder` a case that expects this extraction. It never replaces a case."""
    data = extraction.data if extraction.outcome == "accepted" else None
    data = data and {name: value for name, value in data.items() if name != EXTRACTED_AT}
    expected = Expected(extraction.outcome, extraction.reason, data)
    case = Case(url, expected, content_type, requested_url, sku, variant, proposed)
    if (folder / _CASE).exists() or (folder / _PAGE).exists():
        raise BadInput(f"{folder} already holds a case. Choose another folder, or delete it first.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _PAGE).write_bytes(body)
        if answer is not None:
            (folder / _ANSWER).write_bytes(answer.encode())
        (folder / _CASE).write_bytes(msgspec.json.format(msgspec.json.encode(case)) + b"\n")
    except OSError as error:
        raise BadInput(f"{folder} cannot be written: {error.strerror}.") from error


def check_cases(folder: Path, recipe_for: Callable[[str], Recipe]) -> Iterator[Checked]:
    """Read each case in or below `folder` by its host's recipe, with no request."""
    cases = sorted({file.parent for name in (_CASE, _PAGE) for file in folder.rglob(name)})
    if not cases:
        raise BadInput(f"{folder} holds no cases. A case is a folder with {_CASE} and {_PAGE}.")
    for path in cases:
        name = path.name if path == folder else path.relative_to(folder).as_posix()
        yield Checked(name, _check(path, recipe_for))


def _check(folder: Path, recipe_for: Callable[[str], Recipe]) -> list[str]:
    try:
        case = msgspec.convert(read_json(folder / _CASE), Case)
        host = host_of(case.requested_url or case.url)
        body = (folder / _PAGE).read_bytes()
        answer = (folder / _ANSWER).read_text("utf-8-sig") if (folder / _ANSWER).exists() else None
    except OSError as error:
        raise BadInput(f"{error.filename} cannot be read: {error.strerror}.") from error
    except ValueError as error:
        raise BadInput(f"{folder} is not a valid case: {error}.") from error
    recipe = recipe_for(host)
    inputs = {name: getattr(case, name) for name in case.__struct_fields__ if name != "expected"}
    found, expected = extract(body, recipe=recipe, answer=answer, **inputs), case.expected
    if found.outcome != expected.outcome or expected.reason not in (None, found.reason):
        explanation = f": {found.detail}" if found.detail else ""
        return [f"expected {_verdict(expected)}, got {_verdict(found)}{explanation}"]
    shape, data = shape_of(recipe), found.data or {}
    return [
        f"{name}: expected {_shown(value)}, got {_shown(data.get(name))}"
        if name in shape.properties
        else f"{name}: the schema has no such field"
        for name, value in (expected.data or {}).items()
        if name not in shape.properties or not _equal(value, data.get(name), shape.properties[name])
    ]


def _equal(expected: Any, found: Any, shape: Shape) -> bool:
    if isinstance(expected, dict) and isinstance(found, dict):
        return all(
            _equal(expected.get(name), found.get(name), shape.member(name)) for name in expected | found
        )
    if isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        return all(_equal(one, other, shape.items) for one, other in zip(expected, found, strict=True))
    return same(expected, found, shape)


def _verdict(result: Expected | Extraction) -> str:
    return f"{result.outcome} ({result.reason})" if result.reason else result.outcome


def _shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
