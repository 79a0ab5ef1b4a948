"""The practice shop of the README and the tutorials: products, a price list and help pages, on two days."""

from sitefacts.demo import library, lists, shop
from sitefacts.demo.server import Answer

PORT = 8760

_PRICE_LIST = lists.PATHS["acme"]
_HOME = b"""<!doctype html>
<html lang="en-GB"><head><meta charset="utf-8"><title>Larch Supplies</title></head>
<body><main><h1>Larch Supplies</h1><p>Valves, pumps and fittings for the trade. This is the practice shop of
the sitefacts tutorials. Its <a href="/sitemap.xml">sitemap</a> lists every page.</p></main></body></html>
"""
_HELP = b"""<!doctype html>
<html lang="en-GB"><head><meta charset="utf-8"><title>Help</title></head>
<body><main><h1>Help</h1><p>These pages explain <a href="/help/delivery">delivery</a>,
<a href="/help/returns">returns</a> and our <a href="/help/warranty">warranty</a>. There is also a
<a href="/help/v-22-manual.pdf">manual</a> to download.</p></main></body></html>
"""


def pages(address: str, day: int) -> dict[str, Answer]:
    """`address` is where they are served, which the sitemap has to spell out."""
    listed = shop.first_day() | library.help_pages() | {"/help/": Answer(_HELP)}
    first_day = listed | {
        "/": Answer(_HOME),
        "/sitemap.xml": _sitemap([address + path for path in listed]),
        _PRICE_LIST: lists.pages()[_PRICE_LIST],
    }
    return first_day if day == 1 else first_day | _changes(first_day)


def _changes(first_day: dict[str, Answer]) -> dict[str, Answer]:
    return {
        "/products/valve": first_day["/products/valve"].edited("129.00", "119.00"),
        "/products/hose": Answer(shop.CHALLENGE),
        "/products/filter": first_day["/products/filter"].edited("£24.00", "£26.50"),  # but not its markup
        "/help/returns": first_day["/help/returns"].edited("30 days", "14 days"),
        _PRICE_LIST: first_day[_PRICE_LIST].edited("11,90", "12,50"),
    }


def _sitemap(urls: list[str]) -> Answer:
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    xml = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'
    return Answer(xml.encode(), content_type="application/xml")
