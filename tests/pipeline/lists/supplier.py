"""A supplier whose price list and paged feed a test can change."""

import json

from sitefacts.domain.specs import Spec
from sitefacts.pipeline.changes import changes
from sitefacts.pipeline.core.records import records
from testkit.web import Reply
from tests.pipeline.shops import FAST

CSV = {"Content-Type": "text/csv"}
JSON = {"Content-Type": "application/json"}


def priced(count, start=0):
    """Prices by SKU."""
    return {f"A{number}": f"{10 + number}.50" for number in range(start, start + count)}


def as_csv(prices):
    pairs = prices.items() if isinstance(prices, dict) else prices
    return "sku,name,price,currency\n" + "".join(f"{sku},Elbow {sku},{price},EUR\n" for sku, price in pairs)


def as_feed(prices, **more):
    products = [
        {"sku": sku, "name": f"Elbow {sku}", "price": price, "currency": "EUR"}
        for sku, price in prices.items()
    ]
    return json.dumps({"products": products, **more})


class Supplier:
    """The list `acme`."""

    def __init__(self, rig, site):
        self.rig, self.site = rig, site
        self.configure()

    def configure(self, *, attempts=2, **dataset):
        self.rig.configure(fetch=FAST, retry={"attempts": attempts}, dataset=dataset)

    def spec(self, path="/list", **more):
        return Spec("acme", self.site.url(path), many=True, **more)

    def offer(self, prices):
        self.site.serve("/list", prices if isinstance(prices, str) else as_csv(prices), headers=CSV)

    def offer_pages(self, *pages, last_leads_to=None, **more):
        for number, prices in enumerate(pages, 1):
            following = number + 1 if number < len(pages) else last_leads_to
            feed = as_feed(prices, next=following and self.site.url(self.path(following)), **more)
            self.site.serve(self.path(number), feed, headers=JSON)

    def path(self, page):
        return "/list" if page == 1 else f"/list?page={page}"

    def break_page(self, page, status=500):
        self.site.handle(self.path(page), lambda _: Reply("<h1>Sorry</h1>", status))

    def run(self, prices=None, **spec):
        """One refresh. Gives its outcomes."""
        if prices is not None:
            self.offer(prices)
        return self.rig.run([self.spec(**spec)], refresh=True)

    def records(self):
        return {each["id"].removeprefix("acme/"): each for each in records(self.rig.store, self.rig.name)}

    def prices(self):
        return {key: each["data"]["price"] for key, each in self.records().items() if each["data"]}

    def standing(self):
        """By key: the reason, or else the status."""
        return {key: each["reason"] or each["status"] for key, each in self.records().items()}

    def changes(self):
        lines = changes(self.rig.store, self.rig.name)
        return [(each.id.removeprefix("acme/"), each.kind, each.field) for each in lines]

    def fetched(self):
        return [each.path for each in self.site.requests if each.path != "/robots.txt"]
