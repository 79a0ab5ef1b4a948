"""A shop that shows contract prices after a sign-in, and public ones to everybody else."""

import html
import json
import secrets
import threading
from http.cookies import SimpleCookie
from urllib.parse import parse_qsl

from testkit.pages import product_page
from testkit.web import Reply, Site

USER, PASSWORD = "buyer", "s3cret &<pass>"
PUBLIC, CONTRACT = "120.00", "89.00"
LOCKS_AT = 3  # wrong passwords in a row

FORM = """<form action="/search"><input name="q"></form>
<form method="post" action="/join"><input name="user"><input name="pass" type="password">
<input name="again" type="password"></form>
<form method="post" action="{action}"><input type="hidden" name="csrf" value="{csrf}">
<input name="user"><input name="pass" type="password"><input type="checkbox" name="remember" checked>
<button name="do" value="enter">Sign in</button></form>"""

SCRIPT_FORM = """<div id="app"></div><script>
app.innerHTML = '<form><input name="user"><input name="pass" type="password"><button>Sign in</button></form>';
app.firstChild.addEventListener("submit", async (event) => {{
  event.preventDefault();
  const body = new URLSearchParams(new FormData(event.target));
  body.set("csrf", "{csrf}");
  body.set("do", "enter");
  const answer = await fetch("{action}", {{ method: "POST", body }});
  if (answer.ok) location = "/account";
}});</script>"""

_SCRIPT_PAGE = """<!doctype html><html><body><div id="root"></div><script>
fetch("/api/price").then((answer) => answer.text()).then((text) => (root.innerHTML = text));
</script></body></html>"""


class TradeShop(Site):
    """Products are at /p/NAME, and /c lists some. /members/NAME is a 404 to the public."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.password, self.form, self.action = PASSWORD, FORM, "/session"
        self.sign_ins = self.wrong_tries = 0
        self.pages_per_session = None  # products after which a session expires
        self.echoes = False
        self.issued = []  # every session cookie
        self._sessions, self._tokens, self._pending = {}, set(), set()
        self._lock = threading.Lock()
        self.handle("*", self._route)

    def table(self, **more):
        """The site's table in the settings."""
        login = {"url": self.url("/login"), "fields": {"user": USER, "pass": "${TRADE_PASSWORD}"}}
        return {"signed_in": "a.account", "login": login, **more}

    def toml(self):
        return (
            f'[datasets.default.sites."{self.host}"]\nsigned_in = "a.account"\n'
            f'login.url = "{self.url("/login")}"\n'
            f'login.fields = {{ user = "{USER}", pass = "${{TRADE_PASSWORD}}" }}\n'
        )

    def products(self, count):
        return {f"v{number}": self.url(f"/p/v{number}") for number in range(count)}

    def new_session(self):
        self.issued.append(secrets.token_hex(16))
        self._sessions[self.issued[-1]] = 0
        return self.issued[-1]

    def expire(self):
        self._sessions.clear()

    def _route(self, request):
        cookies = {name: each.value for name, each in SimpleCookie(request.headers.get("Cookie", "")).items()}
        path = request.path.partition("?")[0]
        with self._lock:
            if path == "/login":
                return self._form()
            if path == "/session":
                return self._sign_in(request, cookies)
            if path == "/welcome" and cookies.get("step") in self._pending:
                cookie = f"shop={self.new_session()}; Path=/; HttpOnly"
                return Reply("", 302, {"Location": "/account", "Set-Cookie": cookie})
            return self._page(path, cookies.get("shop") if cookies.get("shop") in self._sessions else None)

    def _form(self):
        self._tokens.add(token := secrets.token_hex(8))
        form = self.form.format(action=self.action, csrf=token)
        return Reply(f"<!doctype html><h1>Sign in</h1>{form}", headers={"Set-Cookie": f"csrf={token}"})

    def _sign_in(self, request, cookies):
        sent = dict(parse_qsl(request.body.decode()))
        if sent.get("csrf") not in self._tokens & {cookies.get("csrf")} or sent.get("do") != "enter":
            return Reply("<h1>Forbidden</h1>", 403)
        if self.wrong_tries >= LOCKS_AT or (sent.get("user"), sent.get("pass")) != (USER, self.password):
            self.wrong_tries += 1
            return Reply(f"<h1>Sign in</h1><p>{html.escape(sent['pass'])} is wrong.</p>", 401)
        self.sign_ins, self.wrong_tries = self.sign_ins + 1, 0
        self._pending.add(step := secrets.token_hex(8))
        return Reply("", 303, {"Location": "/welcome", "Set-Cookie": f"step={step}"})

    def _page(self, path, session):
        mark = '<a class="account" href="/account">Account</a> <a href="/logout">Leave</a>' if session else ""
        price, name = CONTRACT if session else PUBLIC, path.rpartition("/")[2]
        if session and self.echoes:
            mark += f'<input type="hidden" value="{html.escape(self.password)}"><!-- {session} -->'
        if path == "/logout":
            self._sessions.pop(session, None)
        if path.startswith("/p/") or (session and path.startswith("/members/")):
            self._count_page(session)
            return Reply(product_page(price, name=f"Valve {name}", sku=name, extra=mark))
        if path in ("/", "/account", "/logout"):
            links = "".join(f'<a href="/p/v{number}">Valve {number}</a>' for number in range(3))
            return Reply(
                f"<!doctype html><h1>Trade shop</h1><p>{'Valves for the trade. ' * 20}</p>{mark}{links}"
            )
        if path == "/c":
            cards = "".join(
                f'<li class="product"><a href="/p/v{number}"><h2>Valve {number}</h2></a>'
                f'<span class="price">EUR {price}</span></li>'
                for number in range(4)
            )
            return Reply(
                f"<!doctype html><header>{mark}</header><main><h1>Valves</h1><ul>{cards}</ul></main>"
            )
        if path == "/feed.json":
            rows = [
                {"sku": f"v{n}", "name": f"Valve {n}", "price": price, "currency": "EUR"} for n in range(3)
            ]
            return Reply(json.dumps(rows), headers={"Content-Type": "application/json"})
        if path == "/bare":
            return Reply(product_page(price))
        if path == "/app":
            return Reply(_SCRIPT_PAGE)
        if path == "/api/price":
            return Reply(product_page(price, extra=mark).partition("<body>")[2])
        return Reply("<h1>Not found</h1>", 404)

    def _count_page(self, session):
        if session:
            self._sessions[session] += 1
            if self._sessions[session] == self.pages_per_session:
                del self._sessions[session]
