"""A shop that is one script: every address gives the same empty page, and the rest comes from its API."""

from testkit.suppliers.supplier import Article, Supplier, page, stated
from testkit.web import Reply

AT_ONCE = 3

APP = """
const money = (cents) =>
  new Intl.NumberFormat("en-IE", {style: "currency", currency: "EUR"}).format(cents / 100);
const get = (path) => fetch("/api/v2" + path).then((answer) => answer.json());
const root = document.getElementById("root");
const frame = (main) => root.innerHTML = `<header><a href="/">Voltaro</a>
  <nav><a href="/c/lighting">Lighting</a></nav><span>Free shipping from €75</span></header>
  <main>${main}</main><footer>© Voltaro</footer>`;
const prices = (p) => (p.wasCents ? `<del class="css-9x2">${money(p.wasCents)}</del> ` : "")
  + `<span class="css-1k7">${money(p.cents)}</span>`;
const stock = (p) => `<p class="css-77a">${p.available ? "In stock" : "Out of stock"}</p>
  <button ${p.available ? "" : "disabled"}>Add to cart</button>`;
const card = (p) => `<div class="css-c4d"><a href="/p/${p.slug}"><h3>${p.title}</h3></a>
  <div>${prices(p)}</div>${stock(p)}</div>`;

async function category(shown) {
  const {items, total} = await get("/products?offset=" + shown.length);
  shown = [...shown, ...items];
  frame(`<h1>Lighting</h1><p>${total} products</p><div class="css-g1d">${shown.map(card).join("")}</div>`
    + (shown.length < total ? '<button id="more">Load more</button>' : ""));
  document.getElementById("more")?.addEventListener("click", () => category(shown));
}

const [, kind, slug] = location.pathname.split("/");
frame('<div class="skeleton"></div>');
if (kind == "c") category([]);
else if (kind == "p") get("/products/" + slug).then((p) =>
  frame(`<h1>${p.title}</h1><div>${prices(p)}</div>${stock(p)}`));
else frame("<h1>Light for every room</h1>"
  + "<p>Lamps and fittings, sent from Cork on the same day.</p>".repeat(5));
"""
SHELL = """<noscript>You need to enable JavaScript to run this app.</noscript><div id="root"></div>
<script defer src="/static/js/main.4f1c9a.js"></script>"""


class ScriptedShop(Supplier):
    id = "voltaro"

    def __init__(self, host, port=0):
        super().__init__(host, port)
        self.api_is_down = False

    def catalogue(self):
        return {
            "V1": Article("LED Batten 120cm 36W", "24.95"),
            "V2": Article("Outdoor Floodlight 50W", "39.00"),
            "V3": Article("Emergency Exit Sign", "31.50"),
            "V4": Article("High Bay Lamp 150W", "118.00", was="139.00"),
            "V5": Article("Motion Sensor Switch", "12.75"),
        }

    def facts(self):
        return {
            f"{self.id}:c:lighting/{article.slug}": stated(
                name=article.name,
                price=article.price,
                list_price=article.was,
                currency="EUR",
                availability=article.availability,
                url=self.url(f"/p/{article.slug}"),
            )
            for article in self.articles.values()
        }

    def route(self, path, request):
        if path.startswith("/static/"):
            return Reply(APP, headers={"Content-Type": "text/javascript; charset=utf-8"})
        if not path.startswith("/api/"):
            return page("Voltaro", SHELL, language="en-IE")
        if self.api_is_down:
            return Reply.json({"message": "Service Unavailable"}, 503)
        products = {article.slug: _product(article) for article in self.articles.values()}
        if path == "/api/v2/products":
            items = list(products.values())[int(request.query["offset"]) :][:AT_ONCE]
            return Reply.json({"items": items, "total": len(products)})
        product = products.get(path.rpartition("/")[2])
        return product and Reply.json(product)


def _product(article):
    return {
        "slug": article.slug,
        "title": article.name,
        "cents": int(article.price.replace(".", "")),
        "wasCents": article.was and int(article.was.replace(".", "")),
        "available": article.stock > 0,
    }
