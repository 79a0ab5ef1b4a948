"""The text of a document as a page, so that what reads pages can read it too."""

import html
import re
from collections.abc import Iterator, Mapping
from itertools import groupby

from sitefacts.domain.verdicts import Evidence, Extraction
from sitefacts.html.page import Page

_TABLE_ROW = re.compile(r"\|.*\|")
_TABLE_RULE = re.compile(r"[|:\s-]+")
_HEADING = re.compile(r"#{1,6} +(.*)")
_BULLET = re.compile(r"\A[-*+•] +(?!\W*\d)")  # before a number it may be a minus
_EMPHASIS = re.compile(r"(\*\*|__|`)(.+?)\1")
_COLUMN_GAP = re.compile(r"\t\s*| {2,}")


class TextPage(Page):
    """`texts` holds the text of each page, slide or sheet by its name. Under None, each line is a place."""

    def __init__(self, texts: Mapping[str | None, str], url: str, title: str, language: str | None) -> None:
        sections = "".join(_section(place, text) for place, text in texts.items())
        top = f'<html lang="{html.escape(language or "")}"><title>{html.escape(title)}</title>'
        body = f"{top}<body>{sections}</body></html>".encode(errors="replace")
        super().__init__(body, url, "text/html; charset=utf-8")

    def with_places(self, extraction: Extraction) -> Extraction:
        """The extraction, with each of its locators as `cite` gives it."""
        evidence = {name: list(map(self.cite, found)) for name, found in extraction.evidence.items()}
        candidates = {
            name: [
                each.model_copy(update={"evidence": list(map(self.cite, each.evidence))}) for each in rivals
            ]
            for name, rivals in extraction.candidates.items()
        }
        return extraction.model_copy(update={"evidence": evidence, "candidates": candidates})

    def cite(self, evidence: Evidence) -> Evidence:
        """The evidence with a locator that a reader of the document can follow: "page 3", or "line 12"."""
        element = self.document.select_one(evidence.locator)
        placed = element.closest("[data-place]") if element else None
        return evidence.model_copy(update={"locator": placed.attr("data-place") if placed else "document"})

    def text_at(self, locator: str) -> str:
        """What stands at a place that `cite` has named."""
        placed = self.document.select("[data-place]")
        return " ".join(self.text_of(each) for each in placed if each.attr("data-place") == locator)


def _section(place: str | None, text: str) -> str:
    lines = [
        (html.escape(place) if place else f"line {at}", _EMPHASIS.sub(r"\2", line.strip()))
        for at, line in enumerate(text.split("\n"), 1)
        if line.strip()
    ]
    runs = groupby(lines, key=lambda line: bool(_TABLE_ROW.fullmatch(line[1])))
    return "".join(_table(list(run)) if is_table else "".join(_blocks(run)) for is_table, run in runs)


def _blocks(lines: Iterator[tuple[str, str]]) -> Iterator[str]:
    for place, line in lines:
        if heading := _HEADING.fullmatch(line):
            yield f'<h2 data-place="{place}">{html.escape(heading[1])}</h2>'
        else:
            columns = _COLUMN_GAP.split(_BULLET.sub("", line))
            spans = " ".join(f"<span>{html.escape(column)}</span>" for column in columns)
            yield f'<p data-place="{place}">{spans}</p>'


def _cells(row: str) -> list[str]:
    return [cell.replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", row[1:-1])]


def _table(lines: list[tuple[str, str]]) -> str:
    rows = [(place, _cells(line)) for place, line in lines if not _TABLE_RULE.fullmatch(line)]
    # Markdown gives every table a row of headings, even one that is only labels beside values.
    is_of_pairs = all(len(cells) == 2 for _, cells in rows)
    written = []
    for at, (place, cells) in enumerate(rows):
        tag = "td" if at or is_of_pairs else "th"
        row = "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells)
        written.append(f'<tr data-place="{place}">{row}</tr>')
    return f"<table>{''.join(written)}</table>"
