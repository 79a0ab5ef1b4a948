"""What a web page has around its content: menus, banners, buttons and hidden text."""

import re
from collections import defaultdict
from functools import lru_cache

from turbohtml import Element

from sitefacts.html.folds import Folds
from sitefacts.html.legibility import Legibility
from sitefacts.html.page import Page

SHORT_PAGE = 1500  # characters

_NEVER_TEXT = "script, template, svg, iframe, select, canvas, video, audio, textarea, input"
_BY_ROLE = (
    "nav, dialog, noscript, [role=navigation], [role=banner], [role=contentinfo], [role=dialog], "
    "[role=alertdialog], [role=search], [role=menu], [role=complementary], footer:not(blockquote *), "
    "header:not(main *, article *), aside:not(main *, article *), "
    "button:not([aria-expanded], [aria-controls], h2 *, h3 *, h4 *, dt *)"
)
_NAME = re.compile(
    r"(?<![a-z])(?:(?P<banner>cookie(?:s|bar|banner|notice)?|\w*consent|gdpr|onetrust|cybotcookiebot\w*)"
    r"|nav|navbar|navigation|menu|megamenu|breadcrumbs?|sidebar|footer|modal|popup|newsletter|share|sharing"
    r"|social|related|pagination|advert\w*|ads?|skip|toc|filters?|facets?|dropdown"
    r"|drawer|toolbar|masthead|subscribe)(?![a-z])"
)
_HEADINGS = "h1, h2, h3, h4, h5, h6"
_LARGE_SHARE = 0.4


def remove_boilerplate(page: Page) -> None:
    """What holds much of the page is its frame or its content, whatever it is called, and stays."""
    body = page.content
    for head in page.document.select("head"):
        head.extend(body.select("style"))  # where they still apply, but count as no text
    body.remove(_NEVER_TEXT)
    large = max(text_size(body) * _LARGE_SHARE, SHORT_PAGE)

    by_role = [*body.select(_BY_ROLE), *_by_name(body).get("banner", ())]
    around = {element for element in by_role if text_size(element) < large and not _holds_content(element)}
    for element in [*around, *_hidden(page, large, skip=around)]:
        element.extract()
    much_prose = _prose_size(body) * _LARGE_SHARE
    for elements in _by_name(body).values():
        namesakes = set(elements)
        outermost = [element for element in elements if namesakes.isdisjoint(element.ancestors)]
        keep_prose = sum(_prose_size(part) for part in outermost if not _holds_content(part)) > much_prose
        for element in elements:
            if keep_prose and _prose_size(element) > text_size(element) / 2:
                continue
            if text_size(element) < large and not _holds_content(element):
                element.extract()


def text_size(element: Element) -> int:
    return len("".join(element.text.split()))


def _prose_size(element: Element) -> int:
    return text_size(element) - sum(map(text_size, element.select("a")))


def _holds_content(element: Element) -> bool:
    return bool(element.select_one("main") or (element.select_one("h1") and not element.select_one("nav")))


def _hidden(page: Page, large: float, skip: set[Element]) -> list[Element]:
    """The outermost parts that a reader can neither see nor open."""
    folds = Folds(page.document)  # before the style sheets are rewritten
    legibility = Legibility(page)
    hidden, pending = [], [page.content]
    while pending:
        for element in pending.pop():
            if not isinstance(element, Element) or element in skip or not any(element.stripped_strings):
                continue
            is_hidden = element.attr("aria-hidden") == "true" or legibility.hides(element)
            if is_hidden and not folds.opens(element) and not _awaits_scripts(element, page, large):
                hidden.append(element)
            else:
                pending.append(element)
    return hidden


def _awaits_scripts(element: Element, page: Page, large: float) -> bool:
    """Some pages hide all their content until scripts have run."""
    if element.tag == "main" or element.select_one("main"):
        return True
    if page.headings and not any(element in heading.ancestors for heading in page.headings):
        return element in page.headings
    return _holds_content(element) or text_size(element) >= large


def _by_name(body: Element) -> dict[str, list[Element]]:
    named = defaultdict(list)
    for element in body.select("[class], [id]"):
        part = _part_named(f"{element.attr('class') or ''} {element.attr('id') or ''}")
        if part and not _names_a_topic(element):
            named[part].append(element)
    return named


@lru_cache(maxsize=4096)
def _part_named(names: str) -> str | None:
    word = _NAME.search(names.lower())
    return (word.lastgroup or word[0]) if word else None


def _names_a_topic(element: Element) -> bool:
    """Manuals name a section after its heading, and it may well be about cookies or filters."""
    if element.matches(f"main, article, {_HEADINGS}, pre *, code, code *, dt"):
        return True
    heading = element.select_one(_HEADINGS)
    return heading is not None and [] != _words(element.attr("id") or "") == _words(heading.text)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", text.lower())
