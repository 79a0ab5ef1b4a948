"""A trade distributor: a page for each product, with net prices, quantity breaks and a sitemap."""

from testkit.suppliers.supplier import Article, Supplier, json_ld, page, stated, times
from testkit.web import Reply

BREAKS = {1: "1", 10: "0.95", 50: "0.88"}  # the share of the price that is paid from each quantity

HEADER = """<div class="usp-bar">Free next day delivery on orders over £50.00 ex VAT</div>
<header><a class="logo" href="/">Northgate Industrial</a><form action="/search"><input name="q"></form>
<a href="/cart" class="mini-basket">Basket: 0 items, £0.00</a></header>
<nav><a href="/about">About us</a> <a href="/delivery">Delivery</a></nav>"""
FOOTER = """<footer><p>Orders under £50.00 carry a £4.95 handling charge.</p>
<p>Northgate Industrial Ltd, VAT no. GB 123 4567 89</p></footer>"""
PROSE = "<p>We have kept the workshops of the north supplied since 1974, from three depots.</p>" * 4


class Distributor(Supplier):
    id = "northgate"

    def __init__(self, host, port=0):
        super().__init__(host, port)
        self.is_redesigned = False
        self.given_ids = {}  # by article number, of the pages that a manifest lists
        self.markup_prices = {}  # by article number, where the markup has fallen out of step

    def catalogue(self):
        return {
            "NG-1041": Article("Brass Ball Valve 15mm Lever Handle", "6.48", 412),
            "NG-1042": Article("Brass Gate Valve 22mm Wheel Head", "11.20", 96),
            "NG-2210": Article("Hex Set Screw M8 x 30 Zinc Plated", "14.75", 58, per=100),
            "NG-3307": Article("Submersible Drainage Pump 750W", "1249.00", 4),
        }

    def address(self, number):
        return self.url(f"/product/{self.articles[number].slug}/{number.lower()}")

    def record_id(self, number):
        return (
            self.given_ids.get(number) or f"{self.id}:product:{self.articles[number].slug}:{number.lower()}"
        )

    def facts(self):
        return {self.record_id(number): self._facts(number) for number in self.articles}

    def _facts(self, number):
        article = self.articles[number]
        return stated(
            name=article.name,
            brand="Hallam",
            sku=number,
            mpn=f"H{number[3:]}X",
            price=article.price,
            price_net=article.price,
            currency="GBP",
            tax="excluded",
            price_quantity=article.per,
            tiers=[
                {"quantity": quantity, "price": times(article.price, share), "tax": "excluded"}
                for quantity, share in BREAKS.items()
            ],
            availability=article.availability,
            stock=article.stock or None,
            url=self.address(number),
            image=self.url(f"/media/catalog/{number}.jpg"),
        )

    def route(self, path, request):
        if path == "/sitemap.xml":
            addresses = [self.url("/"), self.url("/about"), *map(self.address, self.articles)]
            entries = "".join(f"<url><loc>{each}</loc></url>" for each in addresses)
            sitemap = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'
            return Reply(sitemap, headers={"Content-Type": "application/xml"})
        if path in ("/", "/about", "/delivery"):
            return page(
                "Northgate Industrial", f"{HEADER}<main><h1>Built for the trade</h1>{PROSE}</main>{FOOTER}"
            )
        number = path.rpartition("/")[2].upper()
        return self._product(number) if number in self.articles else None

    def _product(self, number):
        article = self.articles[number]
        offer = {
            "@type": "Offer",
            "price": float(self.markup_prices.get(number, article.price)),
            "priceCurrency": "GBP",
            "availability": f"https://schema.org/{'InStock' if article.stock else 'OutOfStock'}",
        }
        markup = {
            "@type": "Product",
            "name": article.name,
            "sku": number,
            "brand": {"@type": "Brand", "name": "Hallam"},
            "image": self.url(f"/media/catalog/{number}.jpg"),
            "offers": offer,
        }
        head = f'<link rel="canonical" href="{self.address(number)}">{json_ld(markup)}'
        box = self._new_box(number) if self.is_redesigned else self._old_box(number)
        others = "".join(
            f'<li class="tile"><a href="{self.address(other)}">{each.name}</a>'
            f'<span class="price">{_pounds(each.price)} ex VAT</span></li>'
            for other, each in self.articles.items()
            if other != number
        )
        related = f'<section class="related"><h2>Customers also bought</h2><ul>{others}</ul></section>'
        return page(f"{article.name} | Northgate", f"{HEADER}<main>{box}{related}</main>{FOOTER}", head=head)

    def _old_box(self, number):
        article = self.articles[number]
        rows = "".join(
            f"<tr><td>{quantity}+</td><td>{_pounds(times(article.price, share))}</td></tr>"
            for quantity, share in BREAKS.items()
        )
        return f"""<div class="product-info"><h1>{article.name}</h1>
<ul class="codes"><li>Order code: {number}</li><li>Mfr. Part No.: H{number[3:]}X</li></ul>
<div class="price-box"><span class="price-ex">{_pounds(article.price)}</span> <small>ex VAT</small>
<span class="uom">{f"per {article.per}" if article.per else ""}</span>
<div class="price-inc">{_pounds(times(article.price, "1.2"))} <small>inc VAT</small></div></div>
<table class="breaks"><tr><th>Quantity</th><th>Price (ex VAT)</th></tr>{rows}</table>
<p class="stock">{f"{article.stock} in stock" if article.stock else "Out of stock"}</p>
<form action="/cart"><input name="qty" type="number" min="1" value="1">
<button>Add to basket</button></form></div>"""

    def _new_box(self, number):
        """Utility classes, the pence in their own element, the gross price first, and the breaks in a row."""
        article = self.articles[number]
        pounds, pence = _pounds(article.price).split(".")
        bands = "".join(f"<th>{band}</th>" for band in ("1 - 9", "10 - 49", "50+"))
        prices = "".join(f"<td>{_pounds(times(article.price, share))}</td>" for share in BREAKS.values())
        return f"""<div class="grid gap-4"><div class="col-span-7"><h1 class="text-2xl">{article.name}</h1>
<dl class="flex"><dt>Order code</dt><dd>{number}</dd><dt>Mfr. Part No.</dt><dd>H{number[3:]}X</dd></dl></div>
<div class="col-span-5 rounded"><p class="text-sm">{_pounds(times(article.price, "1.2"))} incl. VAT</p>
<p class="text-3xl font-bold"><span>{pounds}</span><span class="text-lg">.{pence}</span>
<span class="text-sm">excl. VAT{f" per {article.per}" if article.per else ""}</span></p>
<table class="w-full"><tr><th>Qty</th>{bands}</tr><tr><th>Price excl. VAT</th>{prices}</tr></table>
<p class="text-green">{f"In stock: {article.stock}" if article.stock else "Out of stock"}</p>
<button class="btn">Add to basket</button>
<p class="text-xs">Spend £250.00 and get £10.00 off</p></div></div>"""


def _pounds(amount):
    return f"£{float(amount):,.2f}"
