"""URLs are fetched as given. These forms serve look-up, grouping and logs."""

import hashlib
import re
import string
from functools import lru_cache
from urllib.parse import quote, urlsplit, urlunsplit

MAX_URL_LENGTH = 8192

_DEFAULT_PORTS = {"http": 80, "https": 443}
_PARTS = re.compile(r"([^/?#]*//[^/?#]*)?([^?#]*)\??([^#]*)")
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_LOCALE = re.compile(r"[a-z]{2}([-_][a-zA-Z]{2})?")
_SECTION = re.compile(r"[a-zA-Z]{1,24}([-_][a-zA-Z]{1,24})?")
_TRACKING = re.compile(
    r"(utm_\w+|gclid|gclsrc|gbraid|wbraid|gad_source|gad_campaignid|dclid|fbclid|msclkid|yclid|ttclid|twclid"
    r"|igshid|srsltid|mc_cid|mc_eid|_ga|_gl|_hsenc|_hsmi|mkt_tok)(=|$)",
    re.IGNORECASE,
)


def host_of(url: str) -> str:
    """The name that pacing, site rules and reports group by: lower case, in ASCII, with no port."""
    return _host(_split(url)[0])


def canonical_url(url: str) -> str:
    """Drop the fragment and tracking parameters; keep every other parameter and the path's case."""
    origin, path, query = _split(url)
    path, query = _escaped(path), _escaped(query)
    if query:
        query = "&".join(pair for pair in query.split("&") if pair and not _TRACKING.match(pair))
    return f"{_canonical_origin(origin)}{path or '/'}{'?' if query else ''}{query}"


def _escaped(text: str) -> str:
    """As it goes on the wire, so that /ü, /%c3%bc and /%C3%BC are one."""
    if not text.isascii() or " " in text:
        text = quote(text, safe=string.punctuation, errors="replace")
    return _ESCAPE.sub(lambda escape: escape[0].upper(), text) if "%" in text else text


def _split(url: str) -> tuple[str, ...]:
    """Origin, path and query. Only the origin needs real parsing, and a million URLs may share it."""
    parts = _PARTS.match(url)
    assert parts is not None
    return parts.groups("")


@lru_cache(maxsize=4096)
def _host(origin: str) -> str:
    host = (urlsplit(origin).hostname or "").rstrip(".")
    return host if host.isascii() else _in_ascii(host)


def _in_ascii(host: str) -> str:
    """By IDNA 2008, as it is fetched. Under Python's older codec, straße.example is another domain."""
    import idna  # slow to load, and seldom needed

    try:
        return idna.encode(host).decode()
    except idna.IDNAError:
        return host.encode("idna").decode()  # only a provider can fetch such a name


@lru_cache(maxsize=4096)
def _canonical_origin(origin: str) -> str:
    parts, host = urlsplit(origin), _host(origin)
    if ":" in host:
        host = f"[{host}]"
    if parts.port not in (None, _DEFAULT_PORTS.get(parts.scheme)):
        host = f"{host}:{parts.port}"
    return urlunsplit((parts.scheme, host, "", "", ""))


def derived_id(url: str) -> str:
    """The id of a source that names none: the same for every spelling of its canonical URL."""
    digest = hashlib.sha256(canonical_url(url).encode()).hexdigest()
    return f"{host_of(url)[:100]}:{digest[:16]}"


def url_pattern(url: str) -> str:
    """The kind of page that a URL looks like: /products/mug-12 and /products/lamp are both /products/*."""
    *folders, leaf = _split(url)[1].strip("/").split("/")
    named = 2 if folders and _LOCALE.fullmatch(folders[0]) else 1
    kept = [name if at < named and _SECTION.fullmatch(name) else "*" for at, name in enumerate(folders)]
    return "/" + "/".join([*kept, "*" if leaf else ""])


def masked(url: str) -> str:
    """The URL without credentials or query values, which can hold secrets."""
    without_credentials = re.sub(r"//[^/?#]*@", "//", url.partition("#")[0], count=1)
    address, mark, query = without_credentials.partition("?")
    return address + mark + re.sub(r"=[^&]*", "=***", query)
