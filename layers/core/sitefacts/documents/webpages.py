"""A web page's main content as Markdown.

Trafilatura is good at telling where the content is, but flattens what it keeps. So it only points at a part
of the page, and the Markdown is written from that part's own headings, tables, lists, links and code.
"""

import re
import warnings

import turbohtml
from turbohtml import Element, Markdown

from sitefacts.documents.boilerplate import SHORT_PAGE, remove_boilerplate, text_size
from sitefacts.documents.document import Document
from sitefacts.documents.markdown import find_headings
from sitefacts.html.page import Page
from sitefacts.html.text import VisibleText, tidy

STYLE = Markdown(
    links=Markdown.Links(autolink=False),
    document=Markdown.Document(line_break="spaces"),
    images=Markdown.Images(mode="ignore"),
    tables=Markdown.Tables(cell_blocks="text"),
    # A backslash inside a part number would hide it from search and from the check of a quote.
    escaping=Markdown.Escaping(mode="none", asterisks=False, underscores=False),
)
_CONTENT_SHARE = 0.9
_PROSE_SHARE = 0.3
_TELLING_LENGTH = 15  # a shorter string could be from anywhere on the page


def read_webpage(page: Page) -> Document:
    page = page.copy()
    content = page.content
    if content.tag != "body":
        return Document("", "")
    _parse_noscript(content)
    remove_boilerplate(page)
    main_heading = content.select_one("h1")
    content = _main_part(page.document, content)
    VisibleText(content, skip=lambda element: element.tag in ("pre", "code")).write_back()
    _tidy_links(content, page)
    markdown = re.sub(
        r"\n{3,}", "\n\n", content.to_markdown(STYLE).replace("&#160;", " ").replace("\xa0", " ")
    )
    if main_heading and text_size(main_heading) and not content.select_one("h1"):
        markdown = f"# {tidy(page.text_of(main_heading))}\n\n{markdown}"
    title = page.title or (main_heading.text if main_heading else "")
    return Document(title, markdown, find_headings(markdown), language=page.language)


def _parse_noscript(body: Element) -> None:
    """The tree has these as raw text, as in a browser. Some forums put their whole content there."""
    for fallback in body.select("noscript"):
        parts = list(turbohtml.parse_fragment(fallback.text))
        fallback.clear()
        fallback.extend(parts)


def _main_part(page: turbohtml.Document, part: Element) -> Element:
    """The innermost element that holds nearly all that Trafilatura would keep, less its boxes of links."""
    if text_size(part) < SHORT_PAGE:  # too little for its statistics
        marked = part.select_one("main, [role=main]")
        return marked if marked and text_size(marked) else part
    kept = "".join(_main_text(page).split())
    openings = set(re.findall(f"(?=(.{{{_TELLING_LENGTH}}}))", kept))

    def weight(element: Element) -> int:
        texts = ("".join(text.split()) for text in element.stripped_strings)
        return sum(len(text) for text in texts if text[:_TELLING_LENGTH] in openings)

    needed = weight(part) * _CONTENT_SHARE
    while needed:
        containers = (child for child in part.children if isinstance(child, Element))
        inner = next((child for child in containers if weight(child) >= needed), None)
        if inner is None or inner.matches("p, pre, table, ul, ol, dl, blockquote"):
            break
        part = inner
    if needed > text_size(part) * _PROSE_SHARE:  # on a listing, the links are the content
        for box in part.select("div, section, aside, form, ul"):
            if _is_link_box(box) and not weight(box):
                box.extract()
    return part


def _main_text(page: turbohtml.Document) -> str:
    # Its downloader, which is never used here, warns on import.
    warnings.filterwarnings("ignore", "SOCKS support")
    import trafilatura

    return trafilatura.extract(page.serialize(), favor_recall=True) or ""


def _is_link_box(box: Element) -> bool:
    linked = sum(map(text_size, box.select("a")))
    return linked > text_size(box) * 0.3 and not (
        box.select_one("h1, pre, table") or box.closest("pre, table")
    )


def _tidy_links(content: Element, page: Page) -> None:
    """Keep the links that have words and lead off the page, with addresses that work anywhere."""
    for link in content.select("a"):
        href = (link.attr("href") or "").strip()
        target = page.resolve(href) if href and not href.startswith("#") else None
        link.attrs.pop("title", None)
        if link.text.strip() in ("", "#", "¶", "§"):
            link.extract()
        elif target and target.startswith(("http:", "https:", "mailto:", "tel:")):
            link.attrs["href"] = target
        else:
            link.unwrap()
