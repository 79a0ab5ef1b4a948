"""A shop on a platform like Shopify: variants, and a public feed that states no currency."""

from itertools import groupby

from testkit.suppliers.supplier import Article, Supplier, page, stated
from testkit.web import Reply

HEAD = """<link rel="stylesheet" href="/cdn/shop/t/4/assets/base.css?v=1699">
<script>var Shopify = Shopify || {}; Shopify.shop = "kestrel.myshopify.com";
Shopify.currency = {"active": "USD", "rate": "1.0"};</script>"""


class HostedShop(Supplier):
    """An article is a variant, under its id, and is named "PRODUCT / VARIANT"."""

    id = "kestrel"
    robots = "User-agent: *\nDisallow: /admin\nDisallow: /cart\nDisallow: /collections/*sort_by*\n"

    def catalogue(self):
        return {
            "44120001": Article("Nitrile Work Gloves / M", "8.50"),
            "44120002": Article("Nitrile Work Gloves / L", "8.50"),
            "44120003": Article("Nitrile Work Gloves / XL", "9.25", stock=0),
            "44130001": Article("Safety Glasses / Default Title", "14.00", was="18.00"),
            "44140001": Article("Hard Hat / White", "22.00"),
            "44140002": Article("Hard Hat / Yellow", "22.00"),
        }

    def facts(self):
        return {
            f"{self.id}/{variant['id']}": stated(
                name=product["title"],
                variant=None if variant["title"] == "Default Title" else variant["title"],
                brand="Kestrel",
                sku=variant["sku"],
                price=variant["price"],
                list_price=variant["compare_at_price"],
                currency="USD",
                availability="in_stock" if variant["available"] else "out_of_stock",
                url=self.url(f"/products/{product['handle']}?variant={variant['id']}"),
                image=product["images"][0]["src"],
            )
            for product in self._products()
            for variant in product["variants"]
        }

    def route(self, path, request):
        products = self._products()
        if path == "/products.json":
            limit = min(int(request.query.get("limit", 30)), 250)
            first = limit * (int(request.query.get("page", 1)) - 1)
            return Reply.json({"products": products[first : first + limit]})
        if path == "/meta.json":
            return Reply.json(
                {"name": "Kestrel", "currency": "USD", "published_products_count": len(products)}
            )
        if path == "/":
            cards = "".join(
                f'<li class="grid__item"><a href="/products/{each["handle"]}">{each["title"]}</a>'
                f'<span class="price-item">From ${each["variants"][0]["price"]} USD</span></li>'
                for each in products[:3]
            )
            body = f"<main><h1>Kestrel Safety</h1><h2>Featured</h2><ul>{cards}</ul></main>"
            return page("Kestrel Safety", body, head=HEAD, language="en")
        return None

    def _products(self):
        """The newest first, so that a new one shifts all the others."""
        by_title = groupby(self.articles.items(), lambda each: each[1].name.partition(" / ")[0])
        return [self._product(title, dict(variants)) for title, variants in by_title][::-1]

    def _product(self, title, variants):
        handle = title.lower().replace(" ", "-")
        # The platform stamps products with the time of the request.
        stamp = f"2027-01-01T00:00:{len(self.requests) % 60:02}-05:00"
        return {
            "id": int(next(iter(variants))[:4]),
            "title": title,
            "handle": handle,
            "body_html": "<p>Free shipping over $99.00. Save $5.00 when you buy three.</p>",
            "updated_at": stamp,
            "vendor": "Kestrel",
            "product_type": "PPE",
            "tags": ["safety"],
            "variants": [
                {
                    "id": int(number),
                    "title": article.name.partition(" / ")[2],
                    "option1": article.name.partition(" / ")[2],
                    "sku": f"KS-{number[:4]}",  # which the sizes share
                    "available": article.stock > 0,
                    "price": article.price,
                    "grams": 120,
                    "compare_at_price": article.was,
                    "taxable": True,
                    "featured_image": None,
                    "updated_at": stamp,
                }
                for number, article in variants.items()
            ],
            "images": [{"src": self.url(f"/cdn/shop/files/{handle}.jpg?v=1699")}],
        }
