"""What a reader cannot see of a page, as `Page.visibility` tells every reader.

Linked style sheets are never fetched.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from turbohtml import Document, Element, Node, SelectorSyntaxError

UNSEEN_TAGS = frozenset(
    {"script", "style", "template", "noscript", "svg", "head", "title", "iframe", "textarea", "datalist"}
)
MAX_SHEETS = 12
MAX_SHEET_CHARS = 5000  # larger sheets are frameworks, whose rules override one another

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_ON_EVERY_SCREEN = re.compile(r"@media\s*(?:all|(?:only )?screen)?|@layer[\w\s.-]*")
_RULE = re.compile(r"([^{}]*)([{}])")
# Such as `.old` and `#box p.old`, but not `a:hover` or `[v-cloak]`, which wait for a pointer or a script.
_NAMING_SELECTOR = re.compile(r"[\w\s>-]*[.#][\w\s.#>-]+")
_STRUCK = 'del, s, strike, [style*="line-through"]'
# Such as hidden, is-hidden and badge--hidden, but not md-hidden, overflow-hidden or visually-hidden.
_HIDING_CLASS = re.compile(
    r"(?:(?!xs|sm|md|lg|xl|sr)[a-z]{1,3}-|[\w-]+--)?(?:hidden|hide)"
    r"|(?:d|display)-none|(?:w-condition-)?invisible"
)
_SHOWN_WHEN_WIDE = re.compile(r"\b(?:sm|md|lg|xl)[:-](?:[a-z]{1,3}-)?(?:block|flex|inline|grid|table)")
_SHOWING_STYLE = re.compile(r"display\s*:\s*+(?!none)|visibility\s*:\s*visible", re.IGNORECASE)
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)", re.IGNORECASE)


class Rule(NamedTuple):
    selector: str
    declarations: str
    conditions: str  # the at-rules round it, but for those that hold on every screen

    @property
    def hides(self) -> bool:
        return _HIDING_STYLE.search(self.declarations) is not None

    @property
    def specificity(self) -> tuple[bool, int, int, int]:
        names = len(re.findall(r"[\w-]+", self.selector))  # with those of tags
        return "!important" in self.declarations, self.selector.count("#"), self.selector.count("."), names


class Visibility:
    """What a page hides or strikes out, by its attributes and by its own small style sheets."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._hidden: set[Element] = set()
        self._struck: set[Element] = set()
        sheets = document.select("style")[:MAX_SHEETS]
        small = (sheet for sheet in sheets if len(sheet.text) <= MAX_SHEET_CHARS)
        rules = (rule for sheet in small for rule in display_rules(sheet))
        for rule in sorted(rules, key=lambda rule: rule.specificity):
            self._apply(rule)
        if self._hidden and not any(map(self.shows, headings := document.select("h1"))):
            # The whole content is hidden until scripts have run.
            self._hidden.difference_update(*(heading.ancestors for heading in headings[:1]))

    def hides(self, element: Element) -> bool:
        """Whether the element itself is hidden, whatever is round it."""
        if element in self._hidden and not _SHOWING_STYLE.search(element.attr("style") or ""):
            return True
        return hides_itself(element)

    def shows(self, element: Element) -> bool:
        """Whether neither the element nor anything round it is hidden. Scripts unhide whole bodies."""
        node: Node | None = element
        while isinstance(node, Element) and node.tag != "body":
            if node.tag in UNSEEN_TAGS or self.hides(node):
                return False
            node = node.parent
        return True

    def strikes(self, element: Element) -> bool:
        return bool(element.closest(_STRUCK)) or element in self._struck or element.parent in self._struck

    def _apply(self, rule: Rule) -> None:
        """A rule that holds only on some screens may show an element, but does not hide one."""
        if rule.hides and not rule.conditions:
            self._hidden.update(matching(self._document, rule.selector))
        elif self._hidden and "print" not in rule.conditions and _SHOWING_STYLE.search(rule.declarations):
            self._hidden.difference_update(matching(self._document, rule.selector))
        if "line-through" in rule.declarations and not rule.conditions:
            self._struck.update(matching(self._document, rule.selector))


def hides_itself(element: Element) -> bool:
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


def display_rules(sheet: Element) -> Iterator[Rule]:
    """The rules of a style sheet that show, hide or strike out the elements of some class or id."""
    css = _COMMENT.sub("", sheet.text)
    open_rules = [f"@media {sheet.attr('media') or ''}".strip()]
    for text, brace in _RULE.findall(css[: css.rfind("}") + 1]):
        if brace == "{":
            open_rules.append(text.rpartition(";")[2].strip())  # what comes before is such as an @import
        elif len(open_rules) > 1:
            selectors, text = open_rules.pop(), text.lower()
            if "display" in text or "visibility" in text or "line-through" in text:
                conditions = " ".join(rule for rule in open_rules if not _ON_EVERY_SCREEN.fullmatch(rule))
                named = filter(_NAMING_SELECTOR.fullmatch, selectors.split(","))
                yield from (Rule(selector, text, conditions) for selector in named)


def matching(document: Document, selector: str) -> list[Element]:
    """A browser passes over a selector that it cannot read."""
    try:
        return document.select(selector)
    except SelectorSyntaxError:
        return []
