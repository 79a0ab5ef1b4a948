"""One page and one recipe in; a record with its evidence, or a reason, out.

A product needs no rule and no mapper, so those are imported only for a recipe that has them.
"""

from typing import Any

from sitefacts.domain.verdicts import Extraction
from sitefacts.extraction.product.reader import read_product
from sitefacts.extraction.screening import screen
from sitefacts.html.page import Page
from sitefacts.html.text_page import TextPage
from sitefacts.settings.rules import Recipe


def extract(
    body: bytes,
    url: str,
    *,
    recipe: Recipe | None = None,
    content_type: str | None = None,
    requested_url: str | None = None,
    sku: str | None = None,
    variant: str | None = None,
    answer: str | None = None,
    proposed: dict[str, Any] | None = None,
) -> Extraction:
    """Read the record that a page states, by default a product's. It does no I/O.

    `sku` and `variant` pin a product's variant. `answer` is a model's reply to `model_question`, and
    `proposed` holds Context.dev's values; each serves the fields whose mapper it is.
    """
    page = Page(body, url, content_type)
    address = requested_url or url
    return screen(page, address) or read_fields(
        page, recipe or Recipe(), sku=sku, variant=variant, answer=answer, proposed=proposed, address=address
    )


def read_fields(
    page: Page,
    recipe: Recipe,
    *,
    sku: str | None = None,
    variant: str | None = None,
    answer: str | None = None,
    proposed: dict[str, Any] | None = None,
    address: str | None = None,
    now: float | None = None,
) -> Extraction:
    """The record of a page that `screen` has let through, or of a document's text.

    `address` and `now` fill a schema's `source_url` and `extracted_at`. They default to the page's URL and
    the clock.
    """
    if recipe.record_schema == "none":
        return page.verdict(
            "accepted", data={"title": page.title}, evidence_check="single_source", schema_valid=True
        )
    if recipe.record_schema == "product" and not recipe.fields and not recipe.mapper:
        return read_product(page, recipe, sku=sku, variant=variant)
    from sitefacts.extraction.fields.reader import Reader
    from sitefacts.extraction.fields.stamps import stamps
    from sitefacts.extraction.mapping import check_record, map_fields
    from sitefacts.extraction.product_mapper import map_product, map_product_sheet
    from sitefacts.extraction.product_overrides import overlay

    reader = Reader(page, recipe)
    findings = map_fields(reader, answer, proposed)
    pins = {name: pin for name, pin in (("sku", sku), ("variant", variant)) if pin}
    if recipe.record_schema == "product":
        return overlay(reader, findings, pins, proposed)
    findings |= stamps(recipe, address or page.url, now)
    if isinstance(page, TextPage):
        mapping = map_product_sheet if recipe.reads_product else check_record
        return page.with_places(mapping(reader, findings))
    return map_product(reader, findings, pins) if recipe.reads_product else check_record(reader, findings)


def model_question(page: Page, recipe: Recipe) -> dict[str, Any] | None:
    """The chat request for a page, or None if it needs none. Only visible text changes it."""
    if recipe.model is None:
        return None
    from sitefacts.extraction.fields.schemas import fields_for
    from sitefacts.extraction.proposals.model import write_question
    from sitefacts.extraction.proposals.visible_lines import VisibleLines

    fields = fields_for("model", recipe)
    if not fields or (not isinstance(page, TextPage) and screen(page, page.url)):
        return None
    return write_question(VisibleLines(page), fields, recipe)
