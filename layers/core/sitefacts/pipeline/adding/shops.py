"""The cheapest way to cover a whole shop: its feed, its categories, its sitemap, or a crawl."""

import re
from collections.abc import Callable
from functools import cached_property
from itertools import islice
from urllib.parse import urljoin, urlsplit

from sitefacts.domain.readable_ids import page_id, site_id
from sitefacts.domain.urls import canonical_url
from sitefacts.domain.wording import counted
from sitefacts.pipeline.adding import shop_feeds
from sitefacts.pipeline.adding.categories import Categories, CategorySearch
from sitefacts.pipeline.adding.known import Known
from sitefacts.pipeline.adding.listings import Listing, sample_of
from sitefacts.pipeline.adding.plans import RENDERED, SAMPLE_SIZE, Addition, Certainty
from sitefacts.pipeline.adding.probing import Look, Prober
from sitefacts.pipeline.adding.single_pages import SinglePages, find_pages
from sitefacts.pipeline.discovery.bounds import Bounds, site_of
from sitefacts.settings.scope import Scope

HOME_PATH = re.compile(
    r"(?i)(?P<folder>(/(?P<language>[a-z]{2})([-_][a-z]{2})?(?=/|$))?(/(shop|store)(?=/|$))?)"
    r"(/(index|default|home)(\.\w+)?)?/?"
)
_LEAST_COVERAGE = 0.8  # of the products in a sitemap, which often has some that are withdrawn


class ShopPlanner:
    def __init__(
        self,
        prober: Prober,
        known: Known,
        given: str,
        start: Look,
        wanted_id: str | None,
        most_pages: int,
        *,
        is_home: bool,
    ) -> None:
        self._prober, self._known, self._given, self._start = prober, known, given, start
        self._most_pages, self._is_home = most_pages, is_home
        bounds = Bounds(Scope(url=_root_of(start.page.url) if is_home else start.page.url))
        self._url = f"{bounds.origin}{bounds.folder}/"
        self._address = site_of(self._url) + bounds.folder
        self._before = known.shop(self._address)
        own_id = page_id(site_id(self._url), self._url) if bounds.folder else site_id(self._url)
        self._id = self._before.id if self._before else wanted_id or own_id
        self._is_id_given = wanted_id is not None
        self._passed_over: list[str] = []

    def plan(self) -> Addition | None:
        """A shop that was added before keeps its way, since another would give each product a second record.

        A page other than a home page stands for the categories that it leads to, or for the pages under it.
        """
        ways: dict[str, Callable[[], Addition | None]] = {
            "feed": self._by_feed,
            "categories": self._by_categories,
            "sitemap": lambda: self._by_pages(self._sitemap),
            "crawl": lambda: self._by_pages(find_pages(self._prober, self._url, crawl=True)),
        }
        recipe = self._start.site.recipe
        for way, attempt in ways.items():
            is_possible = way in ("sitemap", "crawl") or (
                recipe.reads_product and (self._is_home or way != "feed")
            )
            if is_possible and (not self._before or self._before.way == way) and (found := attempt()):
                return found.model_copy(update={"shop": self._address}).noting(*self._passed_over)
        if self._before:
            why = f"It was added by its {self._before.way}, which gives nothing now. Its records stay."
            return Addition(given=self._given, way="none", why=why, reason="nothing_found").noting(
                *self._passed_over, f"To add it in another way, first remove {self._id}."
            )
        return None

    @property
    def passed_over(self) -> list[str]:
        return self._passed_over

    @cached_property
    def _sitemap(self) -> SinglePages:
        return find_pages(self._prober, self._url, crawl=False)

    def _by_feed(self) -> Addition | None:
        for candidate in shop_feeds.candidates(self._start.page, self._url):
            try:
                feed = shop_feeds.confirmed(self._prober, candidate, self._start, self._most_pages)
                may_be_part = candidate.kind == shop_feeds.LINKED and feed.has_all_urls
                if may_be_part and (lack := self._lack(feed.item_urls(), feed.count)):
                    raise shop_feeds.Unfit(f"is not whole: it has {lack}")
            except shop_feeds.Unfit as why:
                self._passed_over.append(
                    f"The {candidate.kind} at {shop_feeds.path_of(candidate.url)} {why}."
                )
                continue
            list_id = self._known.id_for_url(feed.url, self._id, many=True, insist=self._is_id_given)
            kind = feed.first.listed.format
            why_this = f"A whole shop, by its {kind}, which takes the fewest requests."
            return feed.as_addition(self._prober, self._given, "feed", why_this, list_id).noting(
                "A feed may lack what only a product's page shows, such as tax or quantity breaks.",
                shop_feeds.other_currency(feed, self._start.page),
            )
        return None

    def _lack(self, urls: set[str], count: int) -> str | None:
        """Says so, if the sitemap has clearly more products than a list with these items."""
        if self._before:
            return None
        listed = self._sitemap.records
        have = len(set(map(_product_of, urls))) or count
        return f"{have:,} products, and the sitemap {listed:,}" if have < _LEAST_COVERAGE * listed else None

    def _by_categories(self) -> Addition | None:
        within = self._url if self._is_home else Bounds(Scope(url=self._url)).origin
        found = CategorySearch(self._prober, self._start, within, is_home=self._is_home).run()
        if not found.lists and self._is_home and self._start.is_list and self._sitemap.urls:
            home = Listing(self._start.page.url, self._start)  # the sitemap will show whether it has all
            found = Categories([home], {home.url: home.item_urls()})
        if not found.lists:
            return None
        is_exact = all(each.has_all_urls for each in found.lists)
        if (
            self._is_home
            and is_exact
            and (lack := self._lack(found.products, sum(e.count for e in found.lists)))
        ):
            self._passed_over.append(f"Its categories are not used: they have {lack}.")
            return None
        return self._of_categories(found)

    def _of_categories(self, found: Categories) -> Addition:
        lists = found.lists
        prefix = self._id
        ids = [self._known.id_for_url(each.url, page_id(prefix, each.url), many=True) for each in lists]
        certainties = {each.certainty for each in lists}
        certainty: Certainty = next(each for each in ("at least", "about", "exact") if each in certainties)
        requests = 1 + sum(each.requests for each in lists)
        categories = counted(len(lists), "category", "categories")
        samples = (
            sample for each, list_id in zip(lists, ids, strict=True) for sample in each.sample(list_id)
        )
        return Addition(
            given=self._given,
            way="categories",
            why=f"A whole shop, by {categories}, since it has no feed to use."
            if self._is_home
            else f"A page that leads to {categories}.",
            id=prefix,
            count=sum(each.count for each in lists),
            certainty=certainty,
            requests=requests,
            seconds=self._prober.seconds_for(self._url, requests),
            sample=list(islice(samples, SAMPLE_SIZE)),
            sources=[
                {"id": name, "url": each.url, "many": True} for each, name in zip(lists, ids, strict=True)
            ],
        ).noting(*_about_categories(found))

    def _by_pages(self, found: SinglePages) -> Addition | None:
        if not found.urls:
            return None
        ids = {url: self._known.id_for_url(url, page_id(self._id, url), many=False) for url in found.urls}
        requests = found.requests + len(ids)
        if found.scope.crawl:  # a run reads the crawl's copies
            requests = found.requests
            why = "By a crawl, since it has no feed, categories or sitemap to use."
        elif self._start.site.recipe.reads_product:
            why = "A whole shop, page by page from its sitemap, since it has no feed or categories to use."
        else:
            why = "A whole site, page by page from its sitemap."
        tried = islice(found.tried.items(), SAMPLE_SIZE)
        return Addition(
            given=self._given,
            way="crawl" if found.scope.crawl else "sitemap",
            why=why,
            id=self._id,
            count=found.records,
            certainty="at least" if not found.report.complete else "about" if found.strays else "exact",
            requests=requests,
            seconds=self._prober.seconds_for(self._url, requests),
            sample=[sample_of(ids[url], look.record) for url, look in tried if url in ids],
            sources=[{"id": source_id, "url": url} for url, source_id in ids.items()],
            scope=found.scope,
        ).noting(*_about_pages(found))


def _root_of(home: str) -> str:
    """A shop lies under its language's or its own folder, but not under a home page such as /welcome."""
    found = HOME_PATH.match(urlsplit(home).path)
    return urljoin(home, f"{found['folder'] if found else ''}/")


def _product_of(url: str) -> str:
    return canonical_url(url).partition("?variant=")[0]


def _about_categories(found: Categories) -> list[str]:
    repeats = sum(len(found.urls[each.url]) for each in found.lists) - len(found.products)
    may_repeat = len(found.lists) > 1 and not all(each.has_all_urls for each in found.lists)
    broken = sum(each.gap is not None for each in found.lists)
    how_many = f"{repeats:,}{' so far' if may_repeat else ''}"
    notes = {
        f"A product in several categories has a record in each, with one url. Repeats: {how_many}.": (
            repeats or may_repeat
        ),
        f"Categories left out, since others list all their products: {found.covered:,}.": found.covered,
        f"Categories that could not be fetched: {found.failed:,}.": found.failed,
        f"Categories that cannot be read to their end: {broken:,}.": broken,
        f"The search for categories stopped with {counted(found.unvisited, 'link')} left.": found.unvisited,
        RENDERED: any(each.first.is_rendered for each in found.lists),
        "Items have only what their cards show. Add the shop again to find new categories.": True,
    }
    return [note for note, applies in notes.items() if applies]


def _about_pages(found: SinglePages) -> list[str]:
    patterns = f" at {', '.join(found.scope.include)}" if found.scope.include else ""
    gaps = [reason for reason in found.report.reasons if not (found.is_cut and reason == "page_limit")]
    notes = {
        f"Each refresh looks for new pages{patterns}. Each page gives one record.": True,
        RENDERED: any(look.is_rendered for look in found.tried.values()),
        "Only the start of the site was crawled for this plan. The run crawls on.": found.is_cut,
        "Other pages have addresses of the same kind. They will fail, and can be removed.": found.strays,
        f"Left out: {counted(found.untried, 'page')} with rare kinds of address.": found.untried,
        f"Pages may be missed ({', '.join(gaps)}).": gaps,
    }
    return [note for note, applies in notes.items() if applies]
