"""A distributor's JSON API: a key in a header, an envelope, nested values and pages by cursor."""

import secrets

from testkit.suppliers.supplier import Article, Supplier, stated
from testkit.web import Reply

KEY = "ok_test_5f2b8c1d9e"
ON_A_PAGE = 3


class Api(Supplier):
    id = "orbis"

    def catalogue(self):
        return {
            "OR-6204": Article("Ball bearing 6204-2RS", "3.80", 1200),
            "OR-6305": Article("Ball bearing 6305-ZZ", "6.25", 340),
            "OR-A42": Article("V-belt A42", "7.00", 75),
            "OR-P205": Article("Pillow block UCP205", "12.90", 18),
            "OR-S25": Article("Shaft seal 25x40x7", "1.15", 0),
        }

    def settings(self):
        return f'[datasets.default.sites."{self.host}"]\nheaders = {{ X-Api-Key = "${{ORBIS_KEY}}" }}\n'

    def facts(self):
        return {
            f"{self.id}/prd_{number[3:].lower()}": stated(
                name=article.name,
                brand="Orbis",
                sku=number,
                price=article.price,
                currency="EUR",
                availability=article.availability,
                stock=article.stock,
            )
            for number, article in self.articles.items()
        }

    def route(self, path, request):
        if request.headers.get("X-Api-Key") != KEY:
            return Reply.json({"error": {"code": "unauthorized", "message": "Invalid API key"}}, 401)
        if path != "/v1/products":
            return Reply.json({"error": {"code": "not_found"}}, 404)
        left = sorted(number for number in self.articles if number > request.query.get("after", ""))
        shown = left[:ON_A_PAGE]
        following = self.url(f"/v1/products?after={shown[-1]}") if left[ON_A_PAGE:] else None
        return Reply.json(
            {
                "data": [self._product(number) for number in shown],
                "links": {"next": following},
                "meta": {"request_id": secrets.token_hex(8), "total": len(self.articles)},
            }
        )

    def _product(self, number):
        article = self.articles[number]
        return {
            "id": f"prd_{number[3:].lower()}",
            "sku": number,
            "name": article.name,
            "manufacturer": {"id": 7, "name": "Orbis"},
            "price": {"amount": float(article.price), "currency": "EUR"},
            "inventory": {"quantity": article.stock, "in_stock": article.stock > 0, "warehouse": "Venlo"},
            "weight": {"value": 0.11, "unit": "kg"},
        }
