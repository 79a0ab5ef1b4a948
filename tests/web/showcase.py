"""A store with something on every screen: products, a list, documents, and a schema of its own."""

import time

from sitefacts.domain.clock import DAY
from sitefacts.domain.specs import Spec
from testkit.pages import CHALLENGE_PAGE, product_page
from tests.harness import Rig
from tests.pipeline.lists.supplier import as_csv, priced
from tests.pipeline.review.doubtful import mismatch, serve
from tests.pipeline.search.library import RETURNS, TORQUE, Library

_BREAKS = "<table><tr><th>Quantity<th>Price<tr><td>1+<td>EUR {}<tr><td>10+<td>EUR 990000.00</table>"
_MENU = "<nav><ul>" + "".join(f"<li><a href='/c/{n}'>Department {n}</a>" for n in range(60)) + "</ul></nav>"
_TRADE = '<p class="trade">Trade: EUR {}</p><p>Forged brass, full bore, for water and oil up to 25 bar.</p>'
_LONG_NAME = "Stainless steel flanged butterfly valve with pneumatic actuator and limit switches, DN 150"


def doubtful(shown, marked, trade, **others):
    return mismatch(shown, marked, extra=_TRADE.format(trade), **others).replace("<body>", f"<body>{_MENU}")


def stock(rig, site, model):
    rig.clock.time = time.time() - 5 * DAY
    _products(rig, site)
    rig.clock.time = time.time() - 60
    Library(Rig(rig.store, "manuals"), site, model).add({"fitting": TORQUE, "returns": RETURNS})
    _jobs(Rig(rig.store, "jobs"), site)


def _products(rig, site):
    plant_prices = ["1000000.00", "1200000.00", "1000000.00", None, "1100000.00"]
    for day, price in enumerate(plant_prices):
        is_last = day == len(plant_prices) - 1
        plant = product_page(
            price,
            name="Pumping station PS-9",
            sku="PS-9",
            stock="InStock" if price else "OutOfStock",
            extra=_BREAKS.format(price) if price else "",
        )
        urls = serve(
            site,
            plant=plant.replace(f"{price}</p>", f"{price} excl. VAT</p>"),
            butterfly=product_page(f"{412 - 9 * (day // 2)}.00", name=_LONG_NAME, sku="BF-150-PN16"),
            valve=doubtful("79.00", "89.00", "71.10") if is_last else product_page("89.00"),
            tap=doubtful("15.00", "17.00", "13.50", name="Garden tap", sku="T-1")
            if is_last
            else product_page("17.00", name="Garden tap", sku="T-1"),
            hose=CHALLENGE_PAGE if is_last else product_page("24.90", name="Braided hose", sku="H-12"),
        )
        prices = priced(3 + is_last) | ({"A1": "19.00"} if is_last else {})
        site.serve("/prices.csv", as_csv(prices), headers={"Content-Type": "text/csv"})
        specs = [Spec(name, url, labels={"range": "plumbing"}) for name, url in urls.items()]
        rig.run([*specs, Spec("acme", site.url("/prices.csv"), many=True)], refresh=True)
        rig.clock.time = time.time() - (len(plant_prices) - day - 2) * DAY - 3600


def _jobs(rig, site):
    properties = {"title": {"type": "string"}, "skills": {"type": "array", "items": {"type": "string"}}}
    rules = {"title": {"css": "h1"}, "skills": {"css": "li"}}
    rig.configure(dataset={"schema": {"type": "object", "properties": properties}, "fields": rules})
    about = "<p>We are looking for a fitter to join our workshop in the spring.</p>" * 4
    rig.run(
        serve(site, job=f"<html><body><h1>Fitter</h1>{about}<ul><li>Welding<li>Brazing</ul></body></html>")
    )
