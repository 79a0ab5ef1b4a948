"""What a reader cannot see of a page. Linked style sheets are never fetched.

Each level takes in the one before it, and costs more:

- `is_hidden` reads an element's own attributes;
- `PlainStyles` adds the rules for a single class or id, in small style sheets;
- `ComputedStyles` runs the whole cascade, and also finds text that is too small, pale or far off to read.

`Folds` tells which hidden elements a reader can open.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache

from turbohtml import Document, Element, Node, SelectorSyntaxError
from turbohtml.cssom import ComputedStyle, StyleDeclaration, StyleSheet, computed_style

UNSEEN_TAGS = frozenset(
    {"script", "style", "template", "noscript", "svg", "head", "title", "iframe", "textarea", "datalist"}
)
MAX_SHEETS = 12
MAX_SHEET_CHARS = 5000  # larger sheets are frameworks, whose rules override one another

_RULE = re.compile(r"([^{}]*)([{}])")
_PLAIN_SELECTOR = re.compile(r"[.#][\w-]+")
_STRUCK = 'del, s, strike, [style*="line-through"]'
# Such as hidden, is-hidden and badge--hidden, but not md-hidden, overflow-hidden or visually-hidden.
_HIDING_CLASS = re.compile(
    r"(?:(?!xs|sm|md|lg|xl|sr)[a-z]{1,3}-|[\w-]+--)?(?:hidden|hide)"
    r"|(?:d|display)-none|(?:w-condition-)?invisible"
)
_SHOWN_WHEN_WIDE = re.compile(r"\b(?:sm|md|lg|xl)[:-](?:[a-z]{1,3}-)?(?:block|flex|inline|grid|table)")
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_FOR_SCREEN_READERS = {"sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "offscreen"}
_NAMED_COLOURS = {"white": "#fff", "black": "#000", "transparent": "#0000"}
_PIXELS = {"em": 16, "rem": 16, "vw": 10, "vh": 8}
_OFFSETS = ("left", "top", "right", "text-indent", "margin-left")
_SIZES = ("width", "height", "max-width", "max-height")
_OTHER_MEDIA = re.compile(r"^\s*print\s*$|max-width")  # than a wide screen; the cascade would apply them
_ARGUMENTS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_NAME = re.compile(r"[.#]([\w-]+)")
_WHITE = (255, 255, 255, 1)
_LINKED_TOGGLES = '[aria-controls], [data-target], [data-bs-target], a[href^="#"]'
_TOGGLES = "summary, dt, [aria-expanded], [class*=toggle i], [class*=accordion i], [class*=question i]"
# The last three fade in as the reader scrolls.
_FOLDED = "[role=tabpanel], [hidden=until-found], details > *, [data-aos], [data-w-id], [style*=transform]"
_FOLD_NAME = re.compile(
    r"accordion|collaps|spoiler|read-?more|(?<![a-z])(?:answer|faq|tabs?[-_]*(?:pane|content|body))",
    re.IGNORECASE,
)

Colour = tuple[float, ...]  # red, green, blue and opacity


def is_hidden(element: Element) -> bool:
    """Whether the element's own attributes hide it. Style sheets are not read."""
    classes = element.attr("class") or ""
    if ("hid" in classes or "none" in classes or "invisible" in classes) and _hides(classes[:500]):
        return True
    if (style := element.attr("style")) and _HIDING_STYLE.search(style):
        return True
    # React streams finished parts of a page as hidden elements with such ids, and then moves them.
    return element.attr("hidden") is not None and not (element.attr("id") or "").startswith("S:")


@lru_cache(maxsize=1024)
def _hides(classes: str) -> bool:
    return any(map(_HIDING_CLASS.fullmatch, classes.split())) and not _SHOWN_WHEN_WIDE.search(classes)


def is_visible(element: Element) -> bool:
    """Whether neither the element nor anything round it is hidden. Scripts unhide whole bodies."""
    node: Node | None = element
    while isinstance(node, Element) and node.tag != "body":
        if node.tag in UNSEEN_TAGS or is_hidden(node):
            return False
        node = node.parent
    return True


class PlainStyles:
    """The plain rules of a page's own small style sheets that hide or strike out text."""

    def __init__(self, document: Document) -> None:
        self.hidden: set[str] = set()  # classes such as "old", and ids such as "#badge"
        self._struck: set[str] = set()
        for style in document.select("style")[:MAX_SHEETS]:
            sheet = style.text
            is_plain = len(sheet) <= MAX_SHEET_CHARS and not style.attr("media")
            if is_plain and ("line-through" in sheet or _HIDING_STYLE.search(sheet)):
                self._read(sheet)

    def hides(self, element: Element) -> bool:
        return is_hidden(element) or (bool(self.hidden) and not self.hidden.isdisjoint(_names(element)))

    def strikes(self, element: Element) -> bool:
        if element.closest(_STRUCK):
            return True
        above = (node for node in (element, element.parent) if isinstance(node, Element))
        return bool(self._struck) and any(self._struck.intersection(_names(node)) for node in above)

    def _read(self, sheet: str) -> None:
        for names, declarations, conditions in _plain_rules(sheet):
            always = set() if conditions else names
            if _HIDING_STYLE.search(declarations):
                self.hidden |= always
            elif "display" in declarations:
                self.hidden -= names
            if "line-through" in declarations:
                self._struck |= always


def _plain_rules(sheet: str) -> Iterator[tuple[set[str], str, list[str]]]:
    """The single classes and ids that a rule shows, hides or strikes out, with the at-rules round it."""
    open_rules: list[str] = []
    for text, brace in _RULE.findall(sheet[: sheet.rfind("}") + 1]):
        if brace == "{":
            open_rules.append(text)
        elif open_rules:
            selectors = open_rules.pop()
            if "display" in text or "visibility" in text or "line-through" in text:
                plain = filter(_PLAIN_SELECTOR.fullmatch, map(str.strip, selectors.split(",")))
                yield {each.removeprefix(".") for each in plain}, text, open_rules.copy()


def _names(element: Element) -> list[str]:
    return [f"#{element.attr('id')}", *(element.attr("class") or "").split()]


class ComputedStyles:
    """All the ways in which a page's attributes and its own style sheets keep text from a reader's eyes.

    It rewrites the style sheets of the document that it is given.
    """

    def __init__(self, document: Document) -> None:
        _drop_unused_rules(document)
        self._document = document
        self._styles: dict[Element, ComputedStyle] = {}
        self._paints: dict[Element, str | None] = {}  # the nearest background

    def hides(self, element: Element) -> bool:
        if element.tag in ("body", "html"):  # scripts unhide whole pages
            return False
        if is_hidden(element) or not _FOR_SCREEN_READERS.isdisjoint((element.attr("class") or "").split()):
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


class Folds:
    """Tabs, folded answers and other parts that are hidden only until a click, a scroll or a wide window."""

    def __init__(self, document: Document) -> None:
        self._targets = {
            name.removeprefix("#")
            for toggle in document.select(_LINKED_TOGGLES)
            for attribute in ("aria-controls", "data-target", "data-bs-target", "href")
            for name in (toggle.attr(attribute) or "").split()
        }
        self._shown_when_wide = {
            name
            for sheet in document.select("style")
            for names, declarations, conditions in _plain_rules(sheet.text)
            if "min-width" in f"{sheet.attr('media')} {conditions}" and not _HIDING_STYLE.search(declarations)
            for name in names
        }

    def opens(self, element: Element) -> bool:
        if not is_hidden(element) and not self._shown_when_wide.isdisjoint(_names(element)):
            return True
        if element.attr("id") in self._targets or element.matches(_FOLDED):
            return True
        if _FOLD_NAME.search(f"{element.attr('class') or ''} {element.attr('id') or ''}"):
            return True
        before, after = (_first_shown(side) for side in (element.previous_siblings, element.next_siblings))
        if before is None:
            return False
        # A question with nothing else under it is answered by the hidden part.
        is_question = before.text.rstrip().endswith(("?", "？")) and (
            after is None or after.tag == before.tag != "p"
        )
        return is_question or before.matches(_TOGGLES)


def _first_shown(nodes: Iterable[Node]) -> Element | None:
    return next((node for node in nodes if isinstance(node, Element) and not is_hidden(node)), None)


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
