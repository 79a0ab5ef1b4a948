"""The thorough check on what a reader can see, for text that is passed on whole: to a model, or to search."""

import re
from contextlib import suppress
from functools import cached_property, lru_cache

from turbohtml import Document, Element, SelectorSyntaxError
from turbohtml.cssom import ComputedStyle, StyleDeclaration, StyleSheet, computed_style

from sitefacts.html.page import Page

_FOR_SCREEN_READERS = {"sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "offscreen"}
_NAMED_COLOURS = {"white": "#fff", "black": "#000", "transparent": "#0000"}
_PIXELS = {"em": 16, "rem": 16, "vw": 10, "vh": 8}
_OFFSETS = ("left", "top", "right", "text-indent", "margin-left")
_SIZES = ("width", "height", "max-width", "max-height")
_OTHER_MEDIA = re.compile(r"^\s*print\s*$|max-width")  # than a wide screen; the cascade would apply them
_ARGUMENTS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_NAME = re.compile(r"[.#]([\w-]+)")
_WHITE = (255, 255, 255, 1)

Colour = tuple[float, ...]  # red, green, blue and opacity


class Legibility:
    """Adds to a page's `Visibility` the whole cascade, and text that is too small, pale or far off to read.

    It rewrites the page's style sheets, so it takes a `copy`.
    """

    def __init__(self, page: Page) -> None:
        self._visibility, self._document = page.visibility, page.document
        _drop_unused_rules(page.document)
        self._styles: dict[Element, ComputedStyle] = {}
        self._paints: dict[Element, str | None] = {}  # the nearest background

    def hides(self, element: Element) -> bool:
        if element.tag in ("body", "html"):  # scripts unhide whole pages
            return False
        classes = (element.attr("class") or "").split()
        if self._visibility.hides(element) or not _FOR_SCREEN_READERS.isdisjoint(classes):
            return True
        style = self._style(element)
        if style["display"] == "none" or _size(style["opacity"]) < 0.1 or self._turns_invisible(element):
            return True
        if min([_size(style[side]) for side in _OFFSETS]) < -500:
            return True
        if style["overflow-x"] == "hidden" and any(_size(style[name]) <= 1 for name in _SIZES):
            return True
        # Children may set a size and a colour of their own, so these count only where there is text.
        is_illegible = _size(style["font-size"]) < 4 or self._blends_in(element)
        return is_illegible and any(not isinstance(node, Element) and node.text.strip() for node in element)

    def _style(self, element: Element) -> ComputedStyle:
        if element not in self._styles:
            self._styles[element] = computed_style(element)
        return self._styles[element]

    def _turns_invisible(self, element: Element) -> bool:
        if self._style(element)["visibility"] != "hidden":
            return False
        return (
            not isinstance(parent := element.parent, Element) or self._style(parent)["visibility"] != "hidden"
        )

    def _blends_in(self, element: Element) -> bool:
        ink = _colour(self._style(element)["color"])
        if ink is None or ink[3] < 0.1:
            return ink is not None
        paper = self._paper(element)
        return paper is not None and paper[3] > 0.9 and all(abs(ink[i] - paper[i]) < 16 for i in range(3))

    def _paper(self, element: Element) -> Colour | None:
        """The colour behind an element, or None if it is a picture or cannot be known."""
        unpainted, node = [], element
        while node not in self._paints:
            unpainted.append(node)
            if (paint := self._own_paint(node)) or not isinstance(node.parent, Element):
                self._paints[node] = paint
            else:
                node = node.parent
        self._paints.update(dict.fromkeys(unpainted, paint := self._paints[node]))
        if paint:
            return _colour(paint)
        return _WHITE if _inline(element, "color") or not self._links_style_sheets else None

    def _own_paint(self, element: Element) -> str | None:
        style = self._style(element)
        if style["background-image"] != "none":
            return style["background-image"]
        if style["background-color"] != "transparent":
            return style["background-color"]
        paint = _inline(element, "background") or self._backgrounds.get(element) or element.attr("bgcolor")
        return None if paint in ("none", "transparent") else paint

    @cached_property
    def _backgrounds(self) -> dict[Element, str]:
        """The `background` shorthand, which computed styles leave out."""
        found: dict[Element, str] = {}
        for sheet in self._document.select("style"):
            for rule in StyleSheet(sheet.text).rules:
                if background := rule.style.get("background"):
                    with suppress(SelectorSyntaxError):
                        found |= dict.fromkeys(self._document.select(rule.selector_text), background)
        return found

    @cached_property
    def _links_style_sheets(self) -> bool:
        return self._document.select_one("link[rel~=stylesheet]") is not None


def _drop_unused_rules(document: Document) -> None:
    """The cascade tries every rule on every element, and a page uses few of its framework's rules."""
    if not (sheets := document.select("style")):
        return
    names = {
        name
        for attribute in ("class", "id")
        for value in {element.attr(attribute) or "" for element in document.select(f"[{attribute}]")}
        for name in value.lower().split()
    }
    for sheet in sheets:
        rules = () if _OTHER_MEDIA.search(sheet.attr("media") or "") else StyleSheet(sheet.text).rules
        used = (rule for rule in rules if _may_match(rule.selector_text, names))
        sheet.text = "".join(f"{rule.selector_text}{{{rule.style.text}}}" for rule in used)


def _may_match(selectors: str, names: set[str]) -> bool:
    if "\\" in selectors:
        return True
    plain = _ARGUMENTS.sub("", selectors.lower())
    return "(" in plain or any(names.issuperset(_NAME.findall(each)) for each in plain.split(","))


def _inline(element: Element, name: str) -> str | None:
    style = element.attr("style")
    return StyleDeclaration.parse(style).get(name) if style else None


@lru_cache(maxsize=1024)
def _size(length: str) -> float:
    """A CSS length, roughly in pixels; infinite where it is not a number."""
    found = re.fullmatch(r"(-?\d*\.?\d+)([a-z%]*)", length[:30])
    return float(found[1]) * _PIXELS.get(found[2], 1) if found else float("inf")


@lru_cache(maxsize=1024)
def _colour(value: str) -> Colour | None:
    value = _NAMED_COLOURS.get(value.lower(), value.lower())
    if re.fullmatch(r"#([0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})", value):
        digits = "".join(digit * 2 for digit in value[1:]) if len(value) < 6 else value[1:]
        red, green, blue, opacity = bytes.fromhex(digits.ljust(8, "f"))
        return red, green, blue, opacity / 255
    numbers = re.findall(r"\d*\.?\d+", value) if re.fullmatch(r"rgba?\([\d\s.,/]{5,40}\)", value) else []
    return (*map(float, numbers), 1)[:4] if len(numbers) >= 3 else None
