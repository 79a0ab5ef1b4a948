"""What a reader cannot see of a page, as `Page.visibility` tells every reader.

Linked style sheets are never fetched.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from turbohtml import Axis, Document, Element, Node

UNSEEN_TAGS = frozenset(
    {"script", "style", "template", "noscript", "svg", "head", "title", "iframe", "textarea", "datalist"}
)
MAX_SHEETS = 12
MAX_SHEET_CHARS = 5000  # larger sheets are frameworks, whose rules override one another

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_ON_EVERY_SCREEN = re.compile(r"@media\s*(?:all|(?:only )?screen)?|@layer[\w\s.-]*")
_RULE = re.compile(r"([^{}]*)([{}])")
_COMPOUND = r"[.#]?[^\W\d][\w-]*+(?:[.#][^\W\d][\w-]*+)*"
# Such as `.old` and `#box p.old`, but not `a:hover` or `[v-cloak]`, which wait for a pointer or a script.
_NAMING_SELECTOR = re.compile(rf"(?=.*[.#]){_COMPOUND}(?:(?:\s*>\s*|\s+){_COMPOUND})*", re.DOTALL)
_MAY_HIDE_ITSELF = (
    "[hidden], [style*=display i], [style*=visibility i], [class*=hid], [class*=none], [class*=invisible]"
)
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
    def shows(self) -> bool:
        return not self.hides and _SHOWING_STYLE.search(self.declarations) is not None

    @property
    def strikes(self) -> bool:
        return "line-through" in self.declarations

    @property
    def may_apply(self) -> bool:
        """A rule that holds only on some screens may show an element, but does not hide one."""
        return not self.conditions or (self.shows and not self.strikes and "print" not in self.conditions)

    def specificity(self) -> tuple[bool, int, int, int]:
        names = len(re.findall(r"[\w-]+", self.selector))  # with those of tags
        return "!important" in self.declarations, self.selector.count("#"), self.selector.count("."), names


class Visibility:
    """What a page hides or strikes out, by its attributes and by its own small style sheets."""

    def __init__(self, document: Document) -> None:
        sheets = document.select("style")[:MAX_SHEETS]
        small = (sheet for sheet in sheets if len(sheet.text) <= MAX_SHEET_CHARS)
        rules = [rule for sheet in small for rule in display_rules(sheet) if rule.may_apply]
        self._struck = ", ".join(rule.selector for rule in rules if rule.strikes)
        self._rules = sorted((rule for rule in rules if rule.hides or rule.shows), key=Rule.specificity)
        self._suspects = ", ".join([_MAY_HIDE_ITSELF, *(rule.selector for rule in rules if rule.hides)])
        if self._rules and (headings := document.select("h1")) and not any(map(self.shows, headings)):
            # What hides the whole content holds only until scripts have run.
            waiting = {self._last_rule(node) for node in headings[0].find_all(axis=Axis.ANCESTORS)}
            self._rules = [rule for rule in self._rules if rule not in waiting]

    def hides(self, element: Element) -> bool:
        """Whether the element itself is hidden, whatever is round it."""
        if not element.matches(self._suspects):
            return False
        rule = None if _SHOWING_STYLE.search(element.attr("style") or "") else self._last_rule(element)
        return (rule is not None and rule.hides) or hides_itself(element)

    def shows(self, element: Element) -> bool:
        """Whether neither the element nor anything round it is hidden. Scripts unhide whole bodies."""
        node: Node | None = element
        while isinstance(node, Element) and node.tag != "body":
            if node.tag in UNSEEN_TAGS or self.hides(node):
                return False
            node = node.parent
        return True

    def strikes(self, element: Element) -> bool:
        near = (element, *element.find_all(axis=Axis.ANCESTORS, limit=1)) if self._struck else ()
        return bool(element.closest(_STRUCK)) or any(node.matches(self._struck) for node in near)

    def _last_rule(self, element: Element) -> Rule | None:
        return next((rule for rule in reversed(self._rules) if element.matches(rule.selector)), None)


def hides_itself(element: Element) -> bool:
    """Whether the element's own attributes hide it. Style sheets are not read."""
    if _hides((element.attr("class") or "")[:500]) or _HIDING_STYLE.search(element.attr("style") or ""):
        return True
    # React streams finished parts of a page as hidden elements with such ids, and then moves them.
    return element.attr("hidden") is not None and not (element.attr("id") or "").startswith("S:")


@lru_cache(maxsize=1024)
def _hides(classes: str) -> bool:
    return any(map(_HIDING_CLASS.fullmatch, classes.split())) and not _SHOWN_WHEN_WIDE.search(classes)


def display_rules(sheet: Element) -> Iterator[Rule]:
    """The rules of a style sheet that show, hide or strike out the elements of some class or id."""
    if not _is_about_display(css := _COMMENT.sub("", sheet.text)):
        return
    open_rules = [f"@media {sheet.attr('media') or ''}".strip()]
    for text, brace in _RULE.findall(css[: css.rfind("}") + 1]):
        if brace == "{":
            open_rules.append(text.rpartition(";")[2].strip())  # what comes before is such as an @import
        elif len(open_rules) > 1:
            selectors = open_rules.pop()
            if _is_about_display(text):
                conditions = " ".join(rule for rule in open_rules if not _ON_EVERY_SCREEN.fullmatch(rule))
                named = filter(_NAMING_SELECTOR.fullmatch, map(str.strip, selectors.split(",")))
                yield from (Rule(selector, text.lower(), conditions) for selector in named)


def _is_about_display(css: str) -> bool:
    css = css.lower()
    return "display" in css or "visibility" in css or "line-through" in css
