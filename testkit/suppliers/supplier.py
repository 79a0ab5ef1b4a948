"""What the suppliers share: a catalogue that a test edits, an outage, and the furniture of a shop's page."""

import json
import secrets
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

from testkit.web import Received, Reply, Site

Facts = dict[str, object]  # a record's fields that are not null


@dataclass
class Article:
    name: str
    price: str
    stock: int = 25
    was: str | None = None  # the price before a sale
    per: int | None = None  # how many pieces the price buys

    @property
    def slug(self) -> str:
        return "-".join("".join(c if c.isalnum() else " " for c in self.name.lower()).split())

    @property
    def availability(self) -> str:
        return "in_stock" if self.stock else "out_of_stock"


def times(amount: str, factor: str) -> str:
    return str((Decimal(amount) * Decimal(factor)).quantize(Decimal("0.01"), ROUND_HALF_UP))


def stated(**fields: object) -> Facts:
    return {name: value for name, value in fields.items() if value is not None}


def json_ld(thing: dict) -> str:
    markup = json.dumps({"@context": "https://schema.org", **thing})
    return f'<script type="application/ld+json">{markup}</script>'


def page(title: str, body: str, *, head: str = "", language: str = "en-GB") -> str:
    """No two fetches give the same bytes, as on real sites."""
    token = secrets.token_hex(12)
    return f"""<!DOCTYPE html><html lang="{language}"><head><meta charset="utf-8"><title>{title}</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><meta name="csrf-token" content="{token}">
{head}
<script nonce="{token}">window.dataLayer = [{{"request": "{token}", "cartValue": 0.00}}];</script></head>
<body>{body}</body></html>"""


class Supplier(Site):
    """`articles` is the truth, by article number. Edit it, and the site and its `facts` follow."""

    id: str  # under which it is added
    robots = "User-agent: *\nDisallow: /cart\nDisallow: /checkout\nDisallow: /search\n"

    def __init__(self, host: str, port: int = 0):
        super().__init__(host, port=port)
        self.articles = self.catalogue()
        self.is_down = False
        self.handle("*", self._answer)

    def catalogue(self) -> dict[str, Article]:
        raise NotImplementedError

    def route(self, path: str, request: Received) -> Reply | str | None:
        """The answer, a web page, or None for a 404."""
        raise NotImplementedError

    def facts(self) -> dict[str, Facts]:
        """What a buyer reads there now, by the id that each record should have."""
        raise NotImplementedError

    def _answer(self, request: Received) -> Reply:
        if self.is_down:
            return Reply("<html><body><center><h1>502 Bad Gateway</h1></center><hr>nginx</body></html>", 502)
        path = request.path.partition("?")[0]
        if path == "/robots.txt":
            return Reply(self.robots, headers={"Content-Type": "text/plain"})
        found = self.route(path, request)
        if found is None:
            return Reply(page("Page not found", "<h1>Sorry, we cannot find that page</h1>"), 404)
        return Reply(found) if isinstance(found, str) else found
