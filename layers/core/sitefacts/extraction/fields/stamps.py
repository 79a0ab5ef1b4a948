"""The fields of a schema of one's own that no page states: where and when its record was read."""

from pathlib import PurePath
from urllib.parse import quote

from sitefacts.domain.clock import Clock, timestamp
from sitefacts.domain.records import EXTRACTED_AT
from sitefacts.extraction.fields.schemas import BY_PIPELINE, fields_for
from sitefacts.extraction.fields.shapes import Shape
from sitefacts.extraction.results import Finding
from sitefacts.settings.rules import Recipe

_DATE_CHARS = len("2027-01-31")
_OF_A_URI = "%/:?#[]@!$&'()*+,;=~"


def stamps(recipe: Recipe, address: str, now: float | None) -> dict[str, Finding]:
    """`address` is the source's URL or file. The findings have no evidence: provenance vouches for them."""
    moment = timestamp(Clock().now() if now is None else now)
    return {name: _stamp(shape, address, moment) for name, shape in fields_for(BY_PIPELINE, recipe).items()}


def _stamp(shape: Shape, address: str, now: str) -> Finding:
    if shape.name == EXTRACTED_AT:
        return Finding(now[:_DATE_CHARS] if shape.kind == "date" else now)
    if shape.kind != "link":
        return Finding(address)
    if "://" in address:
        return Finding(quote(address, safe=_OF_A_URI))
    return Finding("file:///" + quote(PurePath(address).as_posix().lstrip("/")))
