"""What a reader cannot see of a page, as `Page.visibility` tells every reader.

Linked style sheets are never fetched.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from turbohtml import Axis, Document, Element, Node

UNSEEN_TAGS = frozenset(
    {"script", "style", "template", "noscript", "svg", "head", "title", "iframe", "textarea", "datalist"}
)
MAX_SHEETS = 12
MAX_SHEET_CHARS = 5000  # larger sheets are frameworks, of which only the rules for a few elements are read
MAX_FURTHER_RULES = 500

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_ON_EVERY_SCREEN = re.compile(r"@media\s*(?:all|(?:only )?screen)?|@layer[\w\s.-]*")
_RULE = re.compile(r"([^{}]*)([{}])")
_DECLARATION = re.compile(r"(display|visibility|text-decoration)(?:-line)?\s*:([^;]*)")
_COMPOUND = r"[.#]?[^\W\d][\w-]*+(?:[.#][^\W\d][\w-]*+)*"
# Such as `.old` and `#box p.old`, but not `a:hover` or `[v-cloak]`, which wait for a pointer or a script.
_NAMING_SELECTOR = re.compile(rf"(?=.*[.#]){_COMPOUND}(?:(?:\s*>\s*|\s+){_COMPOUND})*", re.DOTALL)
_NAME = re.compile(r"[.#][\w-]+")
_CONCEALING = (re.compile(r"display\s*:\s*none"), re.compile(r"visibility\s*:"), re.compile("line-through"))
_MAY_HIDE_ITSELF = (
    "[hidden], [style*=display i], [style*=visibility i], [class*=hid], [class*=none], [class*=invisible]"
)
_STRUCK = 'del, s, strike, [style*="line-through"]'
# Such as hidden, is-hidden and badge--hidden, but not md-hidden, overflow-hidden or visually-hidden.
HIDING_CLASS = re.compile(
    r"(?:(?!xs|sm|md|lg|xl|sr)[a-z]{1,3}-|[\w-]+--)?(?:hidden|hide)"
    r"|(?:d|display)-none|(?:w-condition-)?invisible"
)
_SHOWN_WHEN_WIDE = re.compile(r"\b(?:sm|md|lg|xl)[:-](?:[a-z]{1,3}-)?(?:block|flex|inline|grid|table)")
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)", re.IGNORECASE)


class Rule(NamedTuple):
    """One declaration of a style sheet, for one selector."""

    selector: str
    name: str  # display, visibility or text-decoration
    value: str
    conditions: str  # the at-rules round it, but for those that hold on every screen

    @property
    def hides(self) -> bool:
        return _HIDING_STYLE.match(f"{self.name}:{self.value}") is not None

    @property
    def shows(self) -> bool:
        return self.name != "text-decoration" and not self.hides

    def specificity(self) -> tuple[bool, int, int, int]:
        names = len(re.findall(r"[\w-]+", self.selector))  # with those of tags
        return "!important" in self.value, self.selector.count("#"), self.selector.count("."), names


class Visibility:
    """What a page hides or strikes out, by its attributes and by its own small style sheets."""

    def __init__(self, document: Document | Element, names: frozenset[str] = frozenset()) -> None:
        """Of the other sheets, it reads the rules that name only `names`, such as ".old" and "#box"."""
        self._document = document
        self._unread: list[str] = []
        rules: list[Rule] = []
        room = MAX_FURTHER_RULES
        for at, sheet in enumerate(document.select("style")):
            css = sheet.text
            if at < MAX_SHEETS and len(css) <= MAX_SHEET_CHARS:
                rules += filter(_may_apply, display_rules(sheet))
            elif names:
                named = (rule for rule in display_rules(sheet) if _names_only(rule.selector, names))
                further = list(filter(_may_apply, named))[:room]
                rules += further
                room -= len(further)
            else:
                self._unread.append(css)
        self._rules = sorted(rules, key=Rule.specificity)
        self._struck = ", ".join(rule.selector for rule in rules if "line-through" in rule.value)
        self._suspects = ", ".join([_MAY_HIDE_ITSELF, *(rule.selector for rule in rules if rule.hides)])
        if rules and (headings := document.select("h1")) and not any(map(self.shows, headings)):
            # What hides the whole content holds only until scripts have run.
            frame = headings[0].find_all(axis=Axis.ANCESTORS)
            waiting = {rule for element in frame for rule in self._hiding_rules(element)}
            self._rules = [rule for rule in self._rules if rule not in waiting]

    def hides(self, element: Element) -> bool:
        """Whether the element itself is hidden, whatever is round it."""
        return element.matches(self._suspects) and (hides_itself(element) or any(self._hiding_rules(element)))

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

    def concealed_by_other_sheets(self, elements: list[Element]) -> set[Element]:
        """Of some plainly shown elements, those that the large and late sheets hide or strike out."""
        names = _names_round(elements) if self._unread else frozenset()
        if not names or not any(_may_conceal(css, names) for css in self._unread):
            return set()
        whole = Visibility(self._document, names)
        return {each for each in elements if not whole.shows(each) or whole.strikes(each)}

    def _hiding_rules(self, element: Element) -> list[Rule]:
        """Those that neither a stronger rule nor the element's own style overrules."""
        strongest = {rule.name: rule for rule in self._rules if element.matches(rule.selector)}
        own = dict(_DECLARATION.findall((element.attr("style") or "").lower()))
        return [rule for rule in strongest.values() if rule.hides and rule.name not in own]


def _may_apply(rule: Rule) -> bool:
    """A rule that holds only on some screens may show an element, but does not hide one."""
    return not rule.conditions or (rule.shows and "print" not in rule.conditions)


def _names_round(elements: Iterable[Element]) -> frozenset[str]:
    """The classes and ids of some elements and of all that hold them, as selectors write them."""
    nodes = {node for each in elements for node in (each, *each.find_all(axis=Axis.ANCESTORS))}
    classes = (f".{name}" for node in nodes for name in (node.attr("class") or "").split())
    return frozenset((*classes, *(f"#{name}" for node in nodes if (name := node.attr("id")))))


def _names_only(selector: str, names: frozenset[str]) -> bool:
    named = _NAME.findall(selector)
    return bool(named) and names.issuperset(named)


def _may_conceal(css: str, names: frozenset[str]) -> bool:
    """A look at the few rules that conceal, since reading a whole framework costs more than the page."""
    css = _COMMENT.sub("", css) if "/*" in css else css
    lowered = css.lower() if css.isascii() else css  # other text may change its length
    for declaration in _CONCEALING:
        last = 0
        for found in declaration.finditer(lowered):
            if (brace := css.rfind("{", last, found.start())) >= 0:
                start = max(last, *(css.rfind(mark, last, brace) + 1 for mark in "{};"))
                if any(_names_only(selector, names) for selector in css[start:brace].split(",")):
                    return True
            last = found.end()
    return False


def hides_itself(element: Element) -> bool:
    """Whether the element's own attributes hide it. Style sheets are not read."""
    if _hides((element.attr("class") or "")[:500]) or _HIDING_STYLE.search(element.attr("style") or ""):
        return True
    return element.attr("hidden") is not None


@lru_cache(maxsize=1024)
def _hides(classes: str) -> bool:
    return any(map(HIDING_CLASS.fullmatch, classes.split())) and not _SHOWN_WHEN_WIDE.search(classes)


def display_rules(sheet: Element) -> Iterator[Rule]:
    """The rules of a style sheet that show, hide or strike out the elements of some class or id."""
    css = _COMMENT.sub("", sheet.text)
    if not _DECLARATION.search(css.lower()):
        return
    open_rules = [f"@media {sheet.attr('media') or ''}".strip()]
    for text, brace in _RULE.findall(css[: css.rfind("}") + 1]):
        if brace == "{":
            open_rules.append(text.rpartition(";")[2].strip())  # what comes before is such as an @import
        elif len(open_rules) > 1:
            selectors = open_rules.pop()
            for name, value in _DECLARATION.findall(text.lower()):
                conditions = " ".join(rule for rule in open_rules if not _ON_EVERY_SCREEN.fullmatch(rule))
                named = filter(_NAMING_SELECTOR.fullmatch, map(str.strip, selectors.split(",")))
                yield from (Rule(selector, name, value, conditions) for selector in named)
