"""A category of two pages, and a supplier's price list."""

from sitefacts.demo.server import Answer

PATHS = {"elbows": "/c/elbows", "acme": "/acme-prices.csv"}  # by id

_CATEGORY = """<!doctype html>
<html lang="en-GB"><head><meta charset="utf-8"><title>Elbows | Larch Supplies</title></head>
<body><main><h1>Elbows</h1><ul class="products">{cards}</ul>{pager}</main></body></html>
"""
_CARD = """<li class="product"><a href="/products/elbow-{size}"><h3>Brass elbow {size} mm</h3></a>
<span class="price">£{price}</span><button>Add to basket</button></li>"""
_PRICE_LIST = """\
Acme Armaturen GmbH: Preisliste;;
;;
Art.-Nr.;Bezeichnung;Preis netto (EUR)
Hähne;;
H-15;Kugelhahn 15 mm;7,40
H-22;Kugelhahn 22 mm;11,90
H-80;Kugelhahn 80 mm;auf Anfrage
"""


def pages() -> dict[str, Answer]:
    second = f"{PATHS['elbows']}?page=2"
    return {
        PATHS["elbows"]: _category(
            {10: "1.10", 15: "1.45", 22: "2.30"}, f'<a rel="next" href="{second}">Next</a>'
        ),
        second: _category({28: "3.85", 35: "6.20"}, ""),
        PATHS["acme"]: Answer(_PRICE_LIST.encode(), content_type="text/csv; charset=utf-8"),
    }


def _category(prices: dict[int, str], pager: str) -> Answer:
    cards = "".join(_CARD.format(size=size, price=price) for size, price in prices.items())
    return Answer(_CATEGORY.format(cards=cards, pager=pager).encode())
