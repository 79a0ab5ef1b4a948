"""Sitemaps and linked pages for tests to serve."""

from collections import Counter
from contextlib import contextmanager, suppress
from unittest import mock

from sitefacts.pipeline.discovery.survey import discover
from sitefacts.settings.dataset import Settings
from sitefacts.settings.scope import Scope
from testkit.pages import product_page
from tests.harness import Killed

XML = {"Content-Type": "application/xml"}


def urlset(*urls):
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'


def index(*urls):
    return urlset(*urls).replace("urlset", "sitemapindex").replace("url>", "sitemap>")


def anchors(*links):
    return "".join(f'<a href="{link}">more</a>' for link in links)


def linking(*links, text="Our valves", head=""):
    return (
        f"<html><head><title>Valves</title>{head}</head><body><h1>{text}</h1>{anchors(*links)}</body></html>"
    )


def shop(site, *paths):
    """Products, and a sitemap that lists them."""
    site.serve("/sitemap.xml", urlset(*paths), headers=XML)
    for path in paths:
        site.serve(path, product_page(sku=path.strip("/").upper()))


def chain(site, length):
    """Products that each link to the next, from the home page on."""
    paths = ["/", *(f"/p{n}" for n in range(1, length))]
    for path, following in zip(paths, [*paths[1:], "/"], strict=True):
        site.serve(path, product_page(extra=anchors(following)))
    return paths


def fetched(site):
    return Counter(each.path for each in site.requests if each.path not in ("/robots.txt", "/sitemap.xml"))


@contextmanager
def killed_after(commits, rig):
    commit, left = rig.store.table.commit, iter(range(commits))

    def dying(writes):
        if next(left, None) is None:
            raise Killed
        commit(writes)

    with mock.patch.object(rig.store.table, "commit", dying), suppress(Killed):
        yield


class Surveyor:
    """`discover` on a rig's store and clock."""

    def __init__(self, rig, site):
        self.rig, self.site = rig, site
        self.secret = rig.secrets.get

    def exists(self):
        return True

    def open(self, *, create=False):
        return self.rig.store

    def __call__(self, path="/", networks=("127.0.0.0/8",), **scope):
        settings = Settings.model_validate({"fetch": {"allow_networks": list(networks)}})
        survey = discover(self, settings, Scope(url=self.site.url(path), **scope))
        survey.paths = [row["url"].removeprefix(self.site.url("")) for row in survey.rows()]
        return survey
