"""Where a page leads."""

import re
from urllib.parse import urljoin, urlsplit

from turbohtml import Document

from sitefacts.domain.urls import MAX_URL_LENGTH, canonical_url

_LINKS = "a[href], area[href], link[rel~=next][href], link[rel~=alternate][hreflang][href], frame[src]"
_REFRESH = re.compile(r"url\s*=\s*['\"]?([^'\"]+)", re.IGNORECASE)
_OTHER_SCHEME = re.compile(r"(?!https?:)[a-z][a-z0-9+.-]*:", re.IGNORECASE)
_LINE_BREAKS = str.maketrans("", "", "\t\r\n")
_CREDENTIALS = re.compile(r"[^/]*//[^/?#]*@")


def links_of(document: Document) -> list[str]:
    """As written, each once, without those to mail, scripts or the page itself."""
    links = [each.attr("href") or each.attr("src") or "" for each in document.select(_LINKS)]
    for meta in document.select("meta[http-equiv=refresh i]"):
        links += _REFRESH.findall(meta.attr("content") or "")
    distinct = dict.fromkeys(link.strip() for link in links)
    return [link for link in distinct if link and link[0] != "#" and not _OTHER_SCHEME.match(link)]


def absolute(link: str, base: str) -> str | None:
    """A link as an absolute URL, or None if it is malformed."""
    if not link.isprintable():
        link = link.translate(_LINE_BREAKS)
    try:
        if not link.startswith(("https://", "http://")):
            link = urljoin(base, link)
        parts = urlsplit(link)
        if "./" in link:  # urljoin leaves the dot segments of an absolute URL
            link = parts._replace(path=urlsplit(urljoin("http://host/", f".{parts.path}")).path).geturl()
    except ValueError:
        return None
    return link


def locate(link: str, base: str) -> tuple[str, str] | None:
    """A link's key and URL, or None if a manifest could not hold it."""
    url = absolute(link.replace(" ", "%20"), base.replace(" ", "%20"))
    if url is None or len(url) > MAX_URL_LENGTH or not url.isprintable() or "\ufffd" in url:
        return None
    if "@" in url and _CREDENTIALS.match(url):
        return None
    try:
        key = canonical_url(url)
    except ValueError:
        return None
    return (key, url) if key.startswith(("https://", "http://")) and key.count("/") > 2 else None
