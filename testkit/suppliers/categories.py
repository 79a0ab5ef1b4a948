"""A German wholesaler with category pages only: no page for a product, no markup and no sitemap."""

from testkit.suppliers.supplier import Article, Supplier, page, stated

ON_A_PAGE = 4
CATEGORIES = {"schleifen": "71", "kleben": "82"}  # and how their article numbers start

HEADER = """<div id="kopf"><a href="/">Brandt Werkstattbedarf</a> <span>Versandkostenfrei ab 150,00 €</span>
<ul id="menue"><li><a href="/sortiment/schleifen">Schleifen</a></li>
<li><a href="/sortiment/kleben">Kleben</a></li>
<li><a href="/impressum">Impressum</a></li></ul></div>"""
FOOTER = '<div id="fuss">* Alle Preise zzgl. MwSt., zzgl. Versandkosten. Nur für Gewerbe.</div>'


class CategoryShop(Supplier):
    id = "brandt"

    def __init__(self, host, port=0):
        super().__init__(host, port)
        self.is_redesigned = False

    def catalogue(self):
        return {
            "71001": Article("Fächerscheibe 125 mm K40", "2.35"),
            "71002": Article("Trennscheibe Inox 230 mm", "3.10"),
            "71003": Article("Schleifband 75 x 533 mm", "1.85"),
            "71004": Article("Drahtbürste gezopft", "9.90"),
            "71005": Article("Bandschleifmaschine BS 200", "1089.00"),
            "71006": Article("Schleifvlies Rolle grün", "27.40"),
            "82001": Article("Montagekleber weiß", "6.80"),
            "82002": Article("Gewebeband silber", "5.45"),
            "82003": Article("Schraubensicherung mittelfest", "17.20"),
        }

    def record_id(self, number):
        [category] = [name for name, start in CATEGORIES.items() if number.startswith(start)]
        return f"{self.id}:sortiment:{category}/{number}"

    def facts(self):
        return {
            self.record_id(number): stated(
                name=article.name,
                sku=number,
                price=article.price,
                price_net=article.price,
                list_price=article.was,
                currency="EUR",
                tax="excluded",
                availability=article.availability,
            )
            for number, article in self.articles.items()
        }

    def route(self, path, request):
        category = path.removeprefix("/sortiment/")
        if category in CATEGORIES:
            main = self._category(category, int(request.query.get("seite", 1)))
        elif path in ("/", "/impressum"):
            main = "<h1>Willkommen</h1>" + "<p>Seit 1962 beliefern wir Handwerk und Industrie.</p>" * 6
        else:
            return None
        return page("Brandt Werkstattbedarf", f'{HEADER}<div id="inhalt">{main}</div>{FOOTER}', language="de")

    def _category(self, category, place):
        numbers = [number for number in self.articles if number.startswith(CATEGORIES[category])]
        pages = [numbers[first : first + ON_A_PAGE] for first in range(0, len(numbers), ON_A_PAGE)]
        card = self._new_card if self.is_redesigned else self._old_card
        cards = "".join(card(number, self.articles[number]) for number in pages[min(place, len(pages)) - 1])
        pager = " ".join(
            f"<b>{each}</b>" if each == place else f'<a href="?seite={each}">{each}</a>'
            for each in range(1, len(pages) + 1)
        )
        return f"""<h1>{category.title()}</h1><p>{len(numbers)} Artikel</p>
<div class="liste">{cards}</div><div class="blaettern">Seite: {pager}</div>"""

    def _old_card(self, number, article):
        former = f"statt <s>{_euros(article.was)}</s> " if article.was else ""
        return f"""<div class="artikel"><img src="/bilder/kein-bild.gif" alt="">
<div class="bez">{article.name}</div>
<div class="nr">Art.-Nr.: {number}</div><div class="preis">{former}{_euros(article.price)} *</div>
<div class="lager">{_stock(article)}</div>
<form action="/cart"><input name="menge" value="1">
<input type="submit" value="In den Warenkorb"></form></div>"""

    def _new_card(self, number, article):
        former = f'<span class="list-price-price">{_euros(article.was)}*</span>' if article.was else ""
        return f"""<div class="cms-listing-col"><div class="card product-box"><div class="card-body">
<span class="product-ordernumber">Artikelnummer: {number}</span><h2 class="product-name">{article.name}</h2>
<p class="delivery-information">{_stock(article)}</p>
<div class="product-price-info"><span class="product-price">{_euros(article.price)}*</span>{former}</div>
<button class="btn btn-buy">In den Warenkorb</button></div></div></div>"""


def _euros(amount):
    return f"{float(amount):,.2f}".translate(str.maketrans(",.", ".,")) + "&nbsp;€"


def _stock(article):
    return "Sofort lieferbar" if article.stock else "Zur Zeit nicht lieferbar"
