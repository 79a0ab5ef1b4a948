"""Telling a value that a page no longer states from one that its mapper has overlooked."""

from collections.abc import Iterator
from typing import Any

from sitefacts.extraction.fields.reader import Reader
from sitefacts.extraction.fields.schemas import fields_for, shape_of
from sitefacts.extraction.fields.shapes import Shape
from sitefacts.extraction.proposals.layout import Zone
from sitefacts.extraction.proposals.occurrences import find_occurrences, labelled_values
from sitefacts.extraction.proposals.visible_lines import VisibleLines
from sitefacts.html.page import Page
from sitefacts.settings.rules import Recipe


def unexplained_losses(lost: list[str], previous: dict[str, Any], page: Page, recipe: Recipe) -> list[str]:
    """Those of `lost_values` that hold a page. A mapper's null stands if the page has dropped the value."""
    mapped = fields_for("model", recipe) | fields_for("context-dev", recipe)
    if not lost or not mapped:
        return lost
    reader, visible = Reader(page, recipe), VisibleLines(page)
    leaves = list(shape_of(recipe).leaves(previous))
    return [
        path
        for path in lost
        if path.partition(".")[0] not in mapped
        or any(
            zone <= Zone.SIDE
            for leaf, value in leaves
            if f"{leaf.path}.".startswith(f"{path}.")
            for zone in _zones(reader, visible, leaf, value)
        )
    ]


def _zones(reader: Reader, visible: VisibleLines, shape: Shape, value: Any) -> Iterator[Zone]:
    """Where the page still has the old value, or a new one under the field's name."""
    for occurrence in find_occurrences(reader, visible, shape, value):
        # Any page may have a 3 in its footer.
        is_particular = occurrence.is_labelled or isinstance(value, str)
        yield Zone.MAIN if is_particular and occurrence.zone == Zone.MARGIN else occurrence.zone
    yield from (occurrence.zone for occurrence, _, _ in labelled_values(reader, visible, shape))
