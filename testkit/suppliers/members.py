"""A merchant that shows account holders their own prices, and others higher ones on the same pages."""

import secrets
from http.cookies import SimpleCookie
from urllib.parse import parse_qsl

from testkit.suppliers.supplier import Article, Supplier, page, stated, times
from testkit.web import Reply

USER, PASSWORD = "buyer@workshop.example", "correct horse & battery"
ON_A_PAGE = 3

FORM = """<h1>Customer Login</h1><form method="post" action="/customer/account/loginPost/" id="login-form">
<input name="form_key" type="hidden" value="{key}"><input name="login[username]" id="email" type="email">
<input name="login[password]" id="pass" type="password">
<button type="submit" name="send">Sign In</button></form>
<form action="/newsletter/" method="post">
<input name="email" type="email"><button>Subscribe</button></form>"""


class MembersShop(Supplier):
    """Like Magento, it gives every visitor a session, and a new one at the sign-in."""

    id = "tamar"
    robots = "User-agent: *\nDisallow: /customer/\nDisallow: /checkout/\n"

    def __init__(self, host, port=0):
        super().__init__(host, port)
        self.password = PASSWORD
        self.sessions = set()  # that are signed in
        self.refusals = 0

    def catalogue(self):
        return {
            "T1": Article("Copper Tube 15mm x 3m", "7.92"),
            "T2": Article("Compression Elbow 22mm", "2.14"),
            "T3": Article("Radiator Valve Angled", "10.35"),
            "T4": Article("Pipe Insulation 2m", "1.48"),
            "T5": Article("Expansion Vessel 12L", "28.60"),
        }

    def settings(self):
        return f"""[datasets.default.sites."{self.host}"]
signed_in = "a[href*=logout]"
login.url = "{self.url("/customer/account/login/")}"
login.fields = {{ "login[username]" = "{USER}", "login[password]" = "${{TAMAR_PASSWORD}}" }}
"""

    def facts(self):
        return {
            f"{self.id}:plumbing.html/{article.slug}": stated(
                name=article.name,
                price=article.price,
                price_net=article.price,
                currency="GBP",
                tax="excluded",
                url=self.url(f"/{article.slug}.html"),
            )
            for article in self.articles.values()
        }

    def route(self, path, request):
        cookie = SimpleCookie(request.headers.get("Cookie", "")).get("PHPSESSID")
        session = cookie.value if cookie else secrets.token_hex(13)
        is_member = session in self.sessions
        if path == "/customer/account/loginPost/":
            return self._sign_in(dict(parse_qsl(request.body.decode())), session)
        if path == "/customer/account/logout/":
            self.sessions.discard(session)
            return _redirect("/", session)
        if path == "/customer/account/login/":
            main = FORM.format(key=session[::-1])
        elif path == "/plumbing.html":
            main = self._category(int(request.query.get("p", 1)), is_member)
        elif path in ("/", "/customer/account/"):
            main = "<h1>Tamar Plumbing Supplies</h1>" + "<p>Trade counters across the south west.</p>" * 6
        else:
            return None
        link = 'logout/">Sign Out' if is_member else 'login/">Sign In'
        header = f"""<header><a href="/customer/account/{link}</a></header>
<nav><a href="/plumbing.html">Plumbing</a></nav>"""
        return Reply(page("Tamar", f"{header}<main>{main}</main>"), headers=_cookie(session))

    def _sign_in(self, sent, session):
        given = sent.get("form_key"), sent.get("login[username]"), sent.get("login[password]")
        if given != (session[::-1], USER, self.password):
            self.refusals += 1
            return _redirect("/customer/account/login/", session)
        self.sessions.add(session := secrets.token_hex(13))
        return _redirect("/customer/account/", session)

    def _category(self, place, is_member):
        first = (place - 1) * ON_A_PAGE
        shown = list(self.articles.values())[first : first + ON_A_PAGE]
        cards = "".join(
            f"""<li class="item product product-item"><strong class="product-item-name">
<a class="product-item-link" href="{self.url(f"/{article.slug}.html")}">{article.name}</a></strong>
<div class="price-box"><span class="price">£{times(article.price, "1" if is_member else "1.35")}</span>
<span class="tax-label">Excl. VAT</span></div><button class="tocart">Add to Basket</button></li>"""
            for article in shown
        )
        is_last = first + ON_A_PAGE >= len(self.articles)
        pager = "" if is_last else f'<a class="action next" href="/plumbing.html?p={place + 1}">Next</a>'
        return f"""<h1>Plumbing</h1><p class="toolbar-amount">Items {first + 1}-{first + len(shown)}
of {len(self.articles)}</p><ol class="products list items">{cards}</ol><div class="pages">{pager}</div>"""


def _cookie(session):
    return {"Set-Cookie": f"PHPSESSID={session}; Max-Age=3600; Path=/; HttpOnly; SameSite=Lax"}


def _redirect(path, session):
    return Reply("", 302, {"Location": path, **_cookie(session)})
