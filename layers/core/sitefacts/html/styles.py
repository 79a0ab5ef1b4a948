"""The plain rules of a page's own small style sheets that hide or strike out text."""

import re

from turbohtml import Element

from sitefacts.html.page import Page

MAX_SHEETS = 12
MAX_SHEET_CHARS = 5000  # larger sheets are frameworks, whose rules override one another

_HIDES = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")
_RULE = re.compile(r"([^{}]*)([{}])")
_PLAIN_SELECTOR = re.compile(r"[.#][\w-]+")
_STRUCK = 'del, s, strike, [style*="line-through"]'


class Styles:
    def __init__(self, page: Page) -> None:
        self.hidden: set[str] = set()  # classes such as "old", and ids such as "#badge"
        self._struck: set[str] = set()
        for style in page.document.select("style")[:MAX_SHEETS]:
            sheet = style.text
            is_plain = len(sheet) <= MAX_SHEET_CHARS and not style.attr("media")
            if is_plain and ("line-through" in sheet or _HIDES.search(sheet)):
                self._read(sheet)

    def hides(self, element: Element) -> bool:
        return bool(self.hidden) and not self.hidden.isdisjoint(_names(element))

    def strikes(self, element: Element) -> bool:
        if element.closest(_STRUCK):
            return True
        above = (node for node in (element, element.parent) if isinstance(node, Element))
        return bool(self._struck) and any(self._struck.intersection(_names(node)) for node in above)

    def _read(self, sheet: str) -> None:
        open_rules: list[str] = []
        for text, brace in _RULE.findall(sheet[: sheet.rfind("}") + 1]):
            if brace == "{":
                open_rules.append(text)
            elif open_rules:
                selectors = filter(_PLAIN_SELECTOR.fullmatch, map(str.strip, open_rules.pop().split(",")))
                names = {each.removeprefix(".") for each in selectors}
                plain = set() if open_rules else names
                if _HIDES.search(text):
                    self.hidden |= plain
                elif "display" in text:
                    self.hidden -= names
                if "line-through" in text:
                    self._struck |= plain


def _names(element: Element) -> list[str]:
    return [f"#{element.attr('id')}", *(element.attr("class") or "").split()]
