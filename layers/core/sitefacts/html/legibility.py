"""The thorough check on what a reader can see, for text that is passed on whole: to a model, or to search."""

import re
from functools import cached_property, lru_cache

from turbohtml import Document, Element, Node, SelectorSyntaxError, Text
from turbohtml.cssom import ComputedStyle, StyleDeclaration, StyleRule, StyleSheet, computed_style

from sitefacts.html.page import Page

_FOR_SCREEN_READERS = ".sr-only, .visually-hidden, .visuallyhidden, .screen-reader-text, .offscreen"
_CONCEALING = re.compile(
    r"display: none|visibility: hidden|opacity|overflow[\w-]*: hidden|(?<![\w)])-\d", re.IGNORECASE
)
_PAINTING = re.compile(r"(?<![\w-])(?:color|background|font-size|font:)", re.IGNORECASE)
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
        self._rules = _keep_used_rules(page.document)
        # The cascade is costly, so it runs only for the elements that a telling declaration reaches.
        self._suspects = self._selector("[style]", _CONCEALING)
        self._painted = self._selector("[style], [bgcolor]", _PAINTING)
        self._styles: dict[Element, ComputedStyle] = {}
        self._painters: dict[Element, Element] = {}

    def hides(self, element: Element) -> bool:
        if element.tag in ("body", "html"):  # scripts unhide whole pages
            return False
        if self._visibility.hides(element) or element.matches(_FOR_SCREEN_READERS):
            return True
        if element.matches(self._suspects) and self._is_concealed(element):
            return True
        # Children may set a size and a colour of their own, so these count only where there is text.
        for node in element:
            if type(node) is Text and not node.data.isspace():
                return self._is_illegible(element)
        return False

    def _selector(self, inline: str, declaration: re.Pattern[str]) -> str:
        ruled = (rule.selector_text for rule in self._rules if declaration.search(rule.style.text))
        return ", ".join([inline, *ruled])

    def _is_concealed(self, element: Element) -> bool:
        style = self._style(element)
        if style["display"] == "none" or _size(style["opacity"]) < 0.1 or self._turns_invisible(element):
            return True
        if min(_size(style[side]) for side in _OFFSETS) < -500:
            return True
        return style["overflow-x"] == "hidden" and any(_size(style[name]) <= 1 for name in _SIZES)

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

    def _is_illegible(self, element: Element) -> bool:
        style = self._style(self._painter(element))
        ink = _colour(style["color"])
        if _size(style["font-size"]) < 4 or (ink and ink[3] < 0.1):
            return True
        if not ink or not (paper := self._paper(element)):
            return False
        return paper[3] > 0.9 and all(abs(ink[i] - paper[i]) < 16 for i in range(3))

    def _paper(self, element: Element) -> Colour | None:
        """The colour behind an element, or None if it is a picture or cannot be known."""
        node: Node | None = element
        while isinstance(node, Element):
            node = self._painter(node)
            if paint := self._own_paint(node):
                return _colour(paint)
            node = node.parent
        return _WHITE if _inline(element, "color") or not self._links_style_sheets else None

    def _painter(self, element: Element) -> Element:
        """The nearest element that may set a colour or a size. Those within it inherit them."""
        plain, node = [], element
        while node not in self._painters:
            plain.append(node)
            if node.matches(self._painted) or not isinstance(node.parent, Element):
                self._painters[node] = node
            else:
                node = node.parent
        self._painters.update(dict.fromkeys(plain, self._painters[node]))
        return self._painters[node]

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
        return {
            element: background
            for rule in self._rules
            if (background := rule.style.get("background"))
            for element in self._document.select(rule.selector_text)
        }

    @cached_property
    def _links_style_sheets(self) -> bool:
        return self._document.select_one("link[rel~=stylesheet]") is not None


def _keep_used_rules(document: Document) -> list[StyleRule]:
    """The cascade tries every rule on every element, and a page uses few of its framework's rules."""
    if not (sheets := document.select("style")):
        return []
    names = {
        name
        for attribute in ("class", "id")
        for value in {element.attr(attribute) or "" for element in document.select(f"[{attribute}]")}
        for name in value.lower().split()
    }
    kept = []
    for sheet in sheets:
        rules = () if _OTHER_MEDIA.search(sheet.attr("media") or "") else StyleSheet(sheet.text).rules
        used = [rule for rule in rules if _may_match(rule.selector_text, names) and _is_valid(rule, sheet)]
        sheet.text = "".join(f"{rule.selector_text}{{{rule.style.text}}}" for rule in used)
        kept += used
    return kept


def _is_valid(rule: StyleRule, probe: Element) -> bool:
    try:
        probe.matches(rule.selector_text)
    except SelectorSyntaxError:
        return False
    return True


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
