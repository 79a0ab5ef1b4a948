"""The public labelled pages, and which of their sites are set aside from tuning and training."""

import gzip
import hashlib
import json
import random
import re
from pathlib import Path
from urllib.parse import urlsplit

Labelled = tuple[dict, bytes]

TOKENS = 20
_SCRIPT = re.compile(rb"<script\b", re.IGNORECASE)


def labelled_pages(data: Path, kind: str = "pages") -> list[Labelled]:
    folder = data / "data" / kind
    labels = map(json.loads, (folder / "labels.jsonl").read_bytes().splitlines())
    return [(label, gzip.decompress((folder / label["page"]).read_bytes())) for label in labels]


def product_pages(data: Path) -> list[Labelled]:
    return [(label, body) for label, body in labelled_pages(data) if "page_type" not in label]


def with_tokens(page: bytes, number: int, day: int) -> bytes:
    """Twenty new tokens of 32 random digits, in the same places each day: on scripts, or else at the end."""
    scripts = [found.end() for found in _SCRIPT.finditer(page)]
    places = random.Random(number).sample(scripts, min(len(scripts), TOKENS))
    chance = random.Random(f"{number} {day}")
    page += b"".join(b"<!-- %s -->" % _token(chance) for _ in range(TOKENS - len(places)))
    for at in sorted(places, reverse=True):
        page = b'%s data-token="%s"%s' % (page[:at], _token(chance), page[at:])
    return page


def _token(chance: random.Random) -> bytes:
    return chance.randbytes(16).hex().encode()


def site_of(url: str) -> str:
    """The name that a shop keeps across its subdomains and countries."""
    parts = (urlsplit(url).hostname or "").split(".")
    return parts[-3] if len(parts) > 2 and parts[-2] in ("co", "com", "org", "net") else parts[-2]


def is_set_aside(label: dict) -> bool:
    """A third of the sites, but not of the two sets of products that the rules were first written on."""
    is_third = hashlib.sha256(site_of(label["url"]).encode()).digest()[0] % 3 == 0
    return is_third and label.get("set") not in ("zyte-2021", "wcxb-2026")
