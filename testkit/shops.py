"""Loopback shops of the kinds that `add` tells apart."""

import json

from testkit.web import Received, Reply, Site


def page(title: str, body: str, head: str = "") -> str:
    head = f"<head><title>{title}</title>{head}</head>"
    return f'<!doctype html><html lang="en-GB">{head}<body>{body}</body></html>'


def home(links: list[str], head: str = "") -> str:
    menu = "".join(f'<a href="{link}">Link {number}</a> ' for number, link in enumerate(links))
    words = "We have supplied plumbers and builders from our yard for many years. " * 5
    return page("Larch Supplies", f"<nav>{menu}</nav><main><h1>Welcome</h1><p>{words}</p></main>", head)


def product(number: int) -> str:
    offer = {"@type": "Offer", "price": f"{number + 10}.50", "priceCurrency": "GBP"}
    markup = {
        "@context": "https://schema.org",
        "@type": "Product",
        "name": f"Valve {number}",
        "offers": offer,
    }
    price = f'<p class="price">£{number + 10}.50</p>'
    body = f"<main><h1>Valve {number}</h1>{price}<button>Add to basket</button></main>"
    return page(f"Valve {number}", body, f'<script type="application/ld+json">{json.dumps(markup)}</script>')


def category(numbers: range, following: str | None = None) -> str:
    cards = "".join(
        f'<li class="product"><a href="/item/valve-{n}"><img src="/{n}.jpg" alt=""><h3>Valve {n}</h3></a>'
        f'<span class="price">£{n + 10}.50</span><button>Add to basket</button></li>'
        for n in numbers
    )
    pager = f'<a rel="next" href="{following}">Next</a>' if following else ""
    return page("Valves", f'<main><h1>Valves</h1><ul class="products">{cards}</ul>{pager}</main>')


def serve_products(site: Site, numbers: range) -> list[str]:
    """Gives their paths."""
    for number in numbers:
        site.serve(f"/item/valve-{number}", product(number))
    return [f"/item/valve-{number}" for number in numbers]


def serve_sitemap(site: Site, paths: list[str]) -> None:
    urls = "".join(f"<url><loc>{site.url(path)}</loc></url>" for path in paths)
    site.serve("/sitemap.xml", f"<urlset>{urls}</urlset>", headers={"Content-Type": "application/xml"})


def serve_shopify(site: Site, products: int, variants: int, *, links: list[str] | None = None) -> None:
    def listed(number: int) -> dict:
        sizes = [
            {"id": 1000 * (number + 1) + size, "title": f"{15 + size} mm", "price": f"{number + size + 1}.50"}
            for size in range(variants)
        ]
        return {"id": number, "title": f"Valve {number}", "handle": f"valve-{number}", "variants": sizes}

    def feed(request: Received, count: int = products) -> Reply:
        limit = min(int(request.query.get("limit", 30)), 250)
        first = limit * (int(request.query.get("page", 1)) - 1)
        return Reply.json({"products": [listed(n) for n in range(first, min(first + limit, count))]})

    site.serve("/", home(links or [], '<link rel="stylesheet" href="/cdn/shop/t/1/a.css"><!-- Shopify -->'))
    site.handle("/products.json", feed)
    site.handle("/collections/brass/products.json", lambda request: feed(request, 2))
    site.handle("/meta.json", lambda _: Reply.json({"currency": "EUR", "published_products_count": products}))


def serve_woocommerce(site: Site) -> None:
    """One simple product, and one with two variations."""

    def listed(number: int, kind: str, variation: str = "") -> dict:
        prices = {"price": f"{number}50", "currency_code": "GBP", "currency_minor_unit": 2}
        link = site.url(f"/product/valve-{number}/")
        return {
            "id": number,
            "name": "Valve",
            "type": kind,
            "variation": variation,
            "permalink": link,
            "prices": prices,
        }

    def feed(request: Received) -> Reply:
        if request.query.get("type") == "variation":
            return Reply.json([listed(3, "variation", "Size: 15"), listed(4, "variation", "Size: 22")])
        return Reply.json([listed(1, "simple"), listed(2, "variable")])

    head = f'<link rel="https://api.w.org/" href="{site.url("/wp-json/")}"><link id="woocommerce-layout-css">'
    site.serve("/", home([], head))
    site.handle("/wp-json/wc/store/v1/products", feed)
