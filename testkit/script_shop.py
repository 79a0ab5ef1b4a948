"""A shop on loopback whose pages need scripts. React and Vue come from npm, into .tools/frameworks.

python -m testkit.script_shop installs them.
"""

import json
import subprocess
from pathlib import Path

from testkit.web import Reply, Site

FRAMEWORKS = Path(__file__).parents[1] / ".tools" / "frameworks"
PACKAGES = ("react@18.3.1", "react-dom@18.3.1", "vue@3.5.13")
KINDS = ("shell", "placeholder", "stale", "poll", "shadow", "struck")
STALE_PRICE = "99.00"
CARDS_AT_ONCE = 12

_BUNDLES = {
    "/react.js": "react/umd/react.production.min.js",
    "/react-dom.js": "react-dom/umd/react-dom.production.min.js",
    "/vue.js": "vue/dist/vue.global.prod.js",
}
_CACHED = {"Cache-Control": "max-age=3600"}
_REACT = '<script src="/react.js"></script><script src="/react-dom.js"></script>'
_VUE = '<script src="/vue.js"></script>'
_STYLES = ".a1 { text-decoration: line-through } .a3 { display: none }"

# `load()` gives the product, and `h` is React's createElement.
_REACT_PRODUCT = """
function Product() {
  const [product, setProduct] = React.useState(null);
  React.useEffect(() => { load().then(setProduct) }, []);
  return product && h("main", null, h("h1", null, product.name), PRICES, h("button", null, "Add to cart"));
}
ReactDOM.createRoot(document.getElementById("root")).render(h(Product));
"""
_PRICE = 'h("p", {className: "price"}, "$" + product.price)'
_STRUCK_PRICES = """h("p", null,
  ...[["a1", "149.00"], ["a3", "5.00"], ["a2", product.price]].map(
    ([className, amount]) => h("span", {className}, " $" + amount)))"""
_VUE_PRODUCT = """
Vue.createApp({
  data: () => ({name: NAME, text: FIRST}),
  async mounted() { BEFORE; this.text = "$" + (await load()).price },
  template: `<main><h1>{{ name }}</h1><p class="price">{{ text }}</p><button>Add to cart</button></main>`,
}).mount("#app");
"""
_SHADOW = """
customElements.define("shop-price", Vue.defineCustomElement({
  props: ["amount"], template: `<p class="price">\\${{ amount }}</p>`,
}));
load().then((product) => document.getElementById("app").innerHTML = `<main><h1>${product.name}</h1>
  <shop-price amount="${product.price}"><p class="price">$1.00</p></shop-price>
  <button>Add to cart</button></main>`);
"""
_POLLING = 'fetch("/wait"); setInterval(() => fetch("/b?t=" + Date.now(), {method: "POST"}), 200);'
_LIST = """
function List() {
  const [state, setState] = React.useState(FIRST);
  const more = () => fetch("/api/products?of=TOTAL&from=" + state.cards.length)
    .then((answer) => answer.json())
    .then((next) => setState({cards: [...state.cards, ...next.cards], left: next.left}));
  const end = React.useRef();
  React.useEffect(() => { state.cards.length || more() }, []);
  React.useEffect(() => {
    const watcher = new IntersectionObserver(([entry]) => entry.isIntersecting && more());
    if (end.current) watcher.observe(end.current);
    return () => watcher.disconnect();
  });
  return h("main", null, h("h1", null, "Elbows"),
    h("ul", null, state.cards.map((card) => h("li", {key: card.url, style: {height: 200}},
      h("a", {href: card.url}, card.name), h("p", {className: "price"}, "$" + card.price)))),
    state.left > 0 && state.cards.length > 0 &&
      (SCROLLS ? h("div", {ref: end}, "…") : h("button", {onClick: more}, "Load more")));
}
ReactDOM.createRoot(document.getElementById("root")).render(h(List));
"""


def name_of(number):
    return f"Brass elbow {number} mm"


def price_of(number):
    return f"{20 + int(number)}.95"


def document(body, script="", head=""):
    return (
        f"<!DOCTYPE html><html lang=en><head><meta charset=utf-8><title>Fittings</title>{head}</head>"
        f"<body>{body}<script>{script}</script></body></html>"
    )


def product_page(kind, number, *, data=None, more=""):
    """`data` is the address of its data, and `more` a script that runs first."""
    start = f'{more}; const load = () => fetch("{data or f"/api/products/{number}"}").then((a) => a.json());'
    if kind in ("shell", "poll", "struck"):
        script = _REACT_PRODUCT.replace("PRICES", _STRUCK_PRICES if kind == "struck" else _PRICE)
        script = f"{start} const h = React.createElement; {script} {_POLLING if kind == 'poll' else ''}"
        return document(f'<div id="root"></div>{_REACT}', script, '<link rel=stylesheet href="/shop.css">')
    if kind == "shadow":
        return document(f'<div id="app"></div>{_VUE}', start + _SHADOW)
    first = f"${STALE_PRICE}" if kind == "stale" else "Loading price…"
    pause = "await new Promise((resolve) => setTimeout(resolve, 800))" if kind == "stale" else ""
    script = _VUE_PRODUCT.replace("NAME", json.dumps(name_of(number))).replace("FIRST", json.dumps(first))
    return document(f'<div id="app"></div>{_VUE}', start + script.replace("BEFORE", pause))


def _cards(start, total):
    numbers = range(start + 1, min(start + CARDS_AT_ONCE, total) + 1)
    cards = [{"url": f"/shell/{n}", "name": name_of(n), "price": price_of(n)} for n in numbers]
    return {"cards": cards, "left": total - start - len(cards)}


def list_page(total, *, scrolls=False, served=False):
    """With `served`, the first cards and the button are in the HTML."""
    first = _cards(0, total) if served else {"cards": [], "left": total}
    script = _LIST.replace("FIRST", json.dumps(first)).replace("TOTAL", str(total))
    script = "const h = React.createElement;" + script.replace("SCROLLS", json.dumps(scrolls))
    cards = "".join(
        f'<li><a href="{card["url"]}">{card["name"]}</a><p class="price">${card["price"]}</p></li>'
        for card in first["cards"]
    )
    html = f"<main><h1>Elbows</h1><ul>{cards}</ul><button>Load more</button></main>" if served else ""
    return document(f'<div id="root">{html}</div>{_REACT}', script)


class ScriptShop(Site):
    """Has /KIND/NUMBER for each of KINDS, and the lists /more, /scroll and /served, with ?of=TOTAL."""

    def __init__(self, host="127.0.0.1"):
        super().__init__(host)
        self.prices = {}  # by number, in place of the usual one
        if not FRAMEWORKS.is_dir():
            raise RuntimeError("React and Vue are not installed. Run: python -m testkit.script_shop")
        for path, file in _BUNDLES.items():
            code = (FRAMEWORKS / "node_modules" / file).read_bytes()
            self.serve(path, code, headers={"Content-Type": "text/javascript", **_CACHED})
        self.serve("/shop.css", _STYLES, headers={"Content-Type": "text/css", **_CACHED})
        self.serve("/b", "", 204)
        self.handle("/wait", self.slow(3600, Reply.json({})))
        self.handle("*", self._route)

    def slow(self, seconds, reply):
        """A handler that takes its time."""

        def handler(_):
            self.stopped.wait(seconds)
            return reply

        return handler

    def product(self, number):
        return Reply.json({"name": name_of(number), "price": self.prices.get(int(number), price_of(number))})

    def _route(self, request):
        query = request.query
        match request.path.partition("?")[0].split("/")[1:]:
            case ["api", "products", number]:
                return self.product(number)
            case ["api", "products"]:
                return Reply.json(_cards(int(query["from"]), int(query["of"])))
            case [kind, number] if kind in KINDS:
                return Reply(product_page(kind, number))
            case ["more" | "scroll" | "served" as kind]:
                total = int(query.get("of", 60))
                return Reply(list_page(total, scrolls=kind == "scroll", served=kind == "served"))
        return Reply("<h1>Not found</h1>", 404)


def install_frameworks():
    quietly = ["--silent", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"]
    subprocess.run(
        ["npm", "install", "--prefix", FRAMEWORKS, "--save-exact", *quietly, *PACKAGES], check=True
    )


if __name__ == "__main__":
    install_frameworks()
