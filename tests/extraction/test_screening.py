import pytest

from sitefacts.extraction.screening import is_challenge, screen
from sitefacts.html.page import Page
from tests.extraction.product.shop import URL, html, offer, product

PRICE = '<p class="price">$64.00</p>'
PROSE = "<p>" + "This is a sentence of a long and ordinary page. " * 40 + "</p>"


def plain(title, body):
    return f"<!doctype html><meta charset=utf-8><title>{title}</title><body>{body}"


def reason(text, url=URL, requested=URL):
    verdict = screen(Page(text.encode(), url), requested)
    return verdict and verdict.reason


CHALLENGES = [
    plain("Just a moment...", "<h1>shop.example.com</h1><p>Verifying you are human.</p>"),
    plain("Attention Required! | Cloudflare", "<h1>Sorry, you have been blocked</h1>"),
    plain("Access Denied", "<h1>Access Denied</h1>You don't have permission. Reference #18.2f"),
    plain(
        "Shop", "<h4>Enter the characters you see below</h4><p>We need to make sure you're not a robot.</p>"
    ),
    plain("Shop", '<script src="https://ct.captcha-delivery.com/c.js"></script>'),
    plain("Shop", '<div id="px-captcha"></div><p>Press &amp; Hold</p>'),
    plain("Shop", '<form><div class="cf-turnstile"></div></form>'),
    plain("Sicherheitsüberprüfung", "<h1>Bitte bestätigen Sie, dass Sie kein Roboter sind</h1>"),
    plain("Boutique", "<h1>Veuillez confirmer que vous n'êtes pas un robot</h1>"),
    plain("Магазин", "<h1>Подтвердите, что вы не робот</h1>"),
    plain("安全验证", "<p>请完成滑动验证</p>"),
]


@pytest.mark.parametrize("page", CHALLENGES)
def test_a_bot_check_is_recognised(page):
    assert reason(page) == "challenge_page"
    assert is_challenge(Page(page.encode(), URL))


@pytest.mark.parametrize("text", ["403 Forbidden", "429 Too Many Requests", "503 Service Unavailable", ""])
def test_a_plain_refusal_is_not_a_bot_check(text):
    assert not is_challenge(Page(plain(text, f"<h1>{text}</h1>").encode(), URL))


@pytest.mark.parametrize(
    ("page", "wanted"),
    [
        (plain("404", PROSE), "soft_404"),
        (plain("Shop", "<h1>Oops! That page can’t be found.</h1>" + PROSE), "soft_404"),
        (plain("Shop", "<h1>Oops!</h1><p>We couldn't find what you were looking for.</p>"), "soft_404"),
        (plain("Shop", "<h2>Product not found</h2>" + PROSE), "soft_404"),
        (plain("Seite nicht gefunden – Shop", PROSE), "soft_404"),
        (plain("Shop", "<h1>Désolé, ce produit n'existe plus</h1>"), "soft_404"),
        (plain("Shop", "<h1>Lo sentimos, no hemos encontrado la página que buscas</h1>"), "soft_404"),
        (plain("Shop", "<h1>Nie znaleziono strony</h1>"), "soft_404"),
        (plain("Shop", "<h1>Aradığınız sayfa bulunamadı</h1>"), "soft_404"),
        (plain("Shop", "<h1>申し訳ございません。お探しのページは見つかりませんでした</h1>"), "soft_404"),
        (plain("Shop", "<h1>페이지를 찾을 수 없습니다</h1>"), "soft_404"),
        (plain("Shop", "<h1>عذراً، الصفحة غير موجودة</h1>"), "soft_404"),
        (html(PRICE, product(offer("64"), name="Shade"), name="Page not found"), "soft_404"),
        ("", "retrieval_empty"),
        (plain("Shop", " \n "), "retrieval_empty"),
        (plain("Shop", "<header>Shop</header><main></main><footer>Imprint</footer>"), "retrieval_empty"),
        (plain("Shop", '<div id="app"></div><script src="/a.js"></script>'), "needs_javascript"),
        (
            plain("Shop", '<nav>Home</nav><div id="app">Loading…</div><script src="/a.js"></script>'),
            "needs_javascript",
        ),
        (plain("Shop", "<p>Bitte aktivieren Sie JavaScript.</p>"), "needs_javascript"),
        (plain("Shop", "<noscript>Please enable JavaScript.</noscript>"), "needs_javascript"),
        (plain("Sign in | Shop", '<form><input type="password"></form>' + PROSE), "login_required"),
        (
            plain("Shop", '<h1>Please sign in to see our trade prices</h1><input type="password">'),
            "login_required",
        ),
        (plain("Shop", '<h1>Anmelden</h1><input type="password">'), "login_required"),
    ],
)
def test_an_unusable_page_is_named(page, wanted):
    assert reason(page) == wanted


@pytest.mark.parametrize(
    "page",
    [
        html(PRICE, name="Just a Moment"),
        html(PRICE, name="Access Denied"),
        html(PRICE, name="404 Not Found Mug"),
        html(PRICE, name="Peugeot 404"),
        html(PRICE, product(offer("64"), name="Page Not Found"), name="Page Not Found"),
        html(PRICE + "<p>Reviews not found</p>"),
        html(PRICE + '<form><input type="password"><div class="g-recaptcha"></div>I am not a robot</form>'),
        html(
            PRICE,
            after='<noscript>Enable JavaScript</noscript><div id="app"></div><script src="/a.js"></script>',
        ),
        html("<p>Sold out</p>", button="", head="<script>KPSDK.configure()</script>"),
        plain("Chalk", "<h1>Chalk</h1>$2"),
        plain("Note", "Closed on Sundays."),
        plain(
            "How to fix 404 Not Found errors in nginx",
            "<h1>How to fix 404 Not Found errors in nginx</h1>" + PROSE,
        ),
        plain("Command not found", "<h1>Command not found</h1>" + PROSE),
        plain("CAPTCHA", "<h1>CAPTCHA</h1>" + PROSE),
        plain("Login", "<h1>Login</h1><p>Call login() with a token to start a session.</p>"),
        plain("Password", "<h1>Password</h1><p>Eight letters or more.</p>"),
        plain(
            "JavaScript developer", '<h1>JavaScript developer</h1><p>Berlin</p><script src="/a.js"></script>'
        ),
        plain("Contact", '<h1>Contact</h1><textarea></textarea><div class="g-recaptcha"></div>'),
        html("", product(offer("64")), button="").replace("<h1>Lamp</h1>", '<div id="root"></div>'),
    ],
)
def test_a_real_page_passes_whatever_it_mentions(page):
    assert reason(page) is None


@pytest.mark.parametrize(
    ("requested", "final", "wanted"),
    [
        ("http://example.com/p/blue-lamp", "https://www.example.com/p/blue-lamp/", None),
        ("/p/blue-lamp", "/en-gb/p/blue-lamp?utm_source=x", None),
        ("/p/blue-lamp.html", "/shop/lighting/blue-lamp", None),
        ("/p/lampe-12345", "/de/p/tischleuchte-blau-12345", None),
        ("/p/blue-lamp", "/p/blue-lamp-2027-edition", None),
        ("/p/lamp-blue-large", "/p/lamp-blue", None),
        ("/p/old-blue-lamp", "/p/blue-lamp", None),
        ("/product.php?id=77", "/p/blue-lamp", None),
        ("/p/L-1", "/p/blue-lamp", None),
        ("/", "/de/", None),
        ("/p/blue-lamp", "/", "redirected_away"),
        ("/p/blue-lamp", "/de/index.html", "redirected_away"),
        ("/p/red-lamp", "/p/blue-lamp", "redirected_away"),
        ("/p/teapot", "/p/blue-lamp", "redirected_away"),
        ("/p/blue-lamp-12345", "/p/blue-lamp-67890", "redirected_away"),
        ("/p/1", "/p/2", "redirected_away"),
        ("/p/item-1", "/p/item-2", "redirected_away"),
        ("/shop/2024/teapot", "/shop/2024/blue-lamp", "redirected_away"),
        ("/product.php?id=77", "/product.php?id=78", "redirected_away"),
        ("/p/blue-lamp", "/account/login?next=/p/blue-lamp", "login_required"),
        ("/p/blue-lamp", "/404.html", "soft_404"),
    ],
)
def test_a_redirect_must_keep_to_the_item(requested, final, wanted):
    page = html(PRICE, product(offer("64"), name="Blue Lamp", sku="L-1"), name="Blue Lamp")
    whole = [url if "://" in url else f"https://example.com{url}" for url in (final, requested)]
    assert reason(page, *whole) == wanted


@pytest.mark.parametrize("final", ["/lamps", "/collections/lamps", "/search?q=blue+lamp", "/lighting/lamps"])
@pytest.mark.parametrize("requested", ["/lamps/blue-lamp", "/lamps/12345"])
def test_a_redirect_to_a_list_is_away(requested, final):
    page = html(PROSE, name="Lamps")
    assert reason(page, f"https://example.com{final}", f"https://example.com{requested}") == "redirected_away"


@pytest.mark.parametrize(
    "page",
    [
        plain("503 Service Unavailable", "<h1>503 Service Unavailable</h1>"),
        plain("502 Bad Gateway", "<center><h1>502 Bad Gateway</h1></center><hr><center>nginx</center>"),
        plain("Shop", "<h1>Down for maintenance</h1><p>We'll be back soon.</p>"),
        plain("Shop", "<h1>Something went wrong</h1><p>Please try again later.</p>"),
        plain("Shop", "<h1>Oops!</h1><p>Something went wrong on our end.</p>"),
        plain("Manuals", "<p>This document is temporarily unavailable.</p>"),
        "upstream connect error or disconnect/reset before headers. reset reason: connection failure",
        plain("Shop", "<h1>Wartungsarbeiten</h1><p>Wir sind gleich wieder da.</p>"),
        plain("Boutique", "<h1>Site en maintenance</h1><p>Merci de revenir plus tard.</p>"),
        plain("Магазин", "<h1>На сайте ведутся технические работы</h1>"),
        plain("ショップ", "<h1>ただいまメンテナンス中です</h1>"),
    ],
)
def test_a_notice_of_an_outage_is_not_the_page(page):
    assert reason(page) == "outage_page"


ADVICE = (
    "<p>These mean that your role lacks a permission. Ask an owner of the project to add it to the role.</p>"
)


@pytest.mark.parametrize(
    "page",
    [
        plain("Access denied errors", "<h1>Access denied errors</h1>" + ADVICE),
        plain("Fixing a bad gateway", "<h1>Fixing a bad gateway</h1>" + ADVICE),
        plain("Scheduled maintenance", "<h1>Scheduled maintenance</h1>" + PROSE),
        html(PRICE, name="Something Went Wrong"),
        html("<p>Temporarily unavailable</p>"),
    ],
)
def test_a_page_may_be_about_an_error(page):
    assert reason(page) is None
