"""The shop's pages, on two days."""

import json
from dataclasses import dataclass, replace

from sitefacts.demo.server import Answer

_PAGE = """<!doctype html>
<html lang="en-GB"><head><meta charset="utf-8"><title>{name} | Larch Supplies</title>
<script type="application/ld+json">{markup}</script></head>
<body><header><a href="/">Larch Supplies</a> Free delivery over £50.00</header>
<main><h1>{name}</h1><p>SKU: {sku}</p>{offer}</main></body></html>
"""
CHALLENGE = b"""<!doctype html>
<html lang="en"><head><title>Just a moment...</title></head>
<body><h1>Checking your browser</h1><p>Verify you are human to continue.</p></body></html>
"""


@dataclass(frozen=True)
class Product:
    name: str
    sku: str
    price: str | None  # None: sold out
    list_price: str | None = None

    def page(self) -> Answer:
        offer = {"@type": "Offer", "availability": "https://schema.org/OutOfStock"}
        shown = "<p>Sold out</p>"
        if self.price:
            offer |= {
                "availability": "https://schema.org/InStock",
                "price": self.price,
                "priceCurrency": "GBP",
            }
            was = f"<del>£{self.list_price}</del> " if self.list_price else ""
            shown = f'<p class="price">{was}£{self.price}</p><p>In stock</p><button>Add to basket</button>'
        markup = {"@context": "https://schema.org", "@type": "Product", "name": self.name, "sku": self.sku}
        html = _PAGE.format(
            name=self.name, sku=self.sku, offer=shown, markup=json.dumps(markup | {"offers": offer})
        )
        return Answer(html.encode())


PRODUCTS = {
    "valve": Product("Ball valve V-22", "V-22", "129.00"),
    "gauge": Product("Pressure gauge G-4", "G-4", "42.50"),
    "pump": Product("Circulation pump P-9", "P-9", "310.00"),
    "hose": Product("Braided hose H-1", "H-1", "18.75"),
    "clamp": Product("Pipe clamp C-7", "C-7", "3.20"),
    "filter": Product("Inline filter F-3", "F-3", "24.00"),
}


def first_day() -> dict[str, Answer]:
    return {f"/products/{slug}": product.page() for slug, product in PRODUCTS.items()}


def second_day() -> dict[str, Answer]:
    return first_day() | {
        "/products/valve": replace(PRODUCTS["valve"], price="119.00", list_price="129.00").page(),
        "/products/gauge": replace(PRODUCTS["gauge"], price=None).page(),
        "/products/pump": Answer(b"The server is having a bad day.", 500),
        "/products/hose": Answer(CHALLENGE),
    }
