"""Which hidden parts of a page a reader can open."""

import re
from collections.abc import Iterable

from turbohtml import Document, Element, Node

from sitefacts.html.visibility import display_rules, hides_itself

_LINKED_TOGGLES = '[aria-controls], [data-target], [data-bs-target], a[href^="#"]'
_TOGGLES = "summary, dt, [aria-expanded], [class*=toggle i], [class*=accordion i], [class*=question i]"
# The last three fade in as the reader scrolls.
_FOLDED = "[role=tabpanel], [hidden=until-found], details > *, [data-aos], [data-w-id], [style*=transform]"
_FOLD_NAME = re.compile(
    r"accordion|collaps|spoiler|read-?more|(?<![a-z])(?:answer|faq|tabs?[-_]*(?:pane|content|body))",
    re.IGNORECASE,
)


class Folds:
    """Tabs, folded answers and other parts that are hidden only until a click, a scroll or a wide window."""

    def __init__(self, document: Document) -> None:
        self._targets = {
            name.removeprefix("#")
            for toggle in document.select(_LINKED_TOGGLES)
            for attribute in ("aria-controls", "data-target", "data-bs-target", "href")
            for name in (toggle.attr(attribute) or "").split()
        }
        sheets = (sheet for sheet in document.select("style") if "min-width" in sheet.html)
        rules = (rule for sheet in sheets for rule in display_rules(sheet))
        self._when_wide = [rule.selector for rule in rules if "min-width" in rule.conditions and rule.shows]

    def opens(self, element: Element) -> bool:
        if not hides_itself(element) and any(map(element.matches, self._when_wide)):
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
    return next((node for node in nodes if isinstance(node, Element) and not hides_itself(node)), None)
