"""What a web address turns out to be, and the plan for it."""

import re
from urllib.parse import urljoin, urlsplit

from sitefacts.domain.readable_ids import page_id, site_id
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.urls import canonical_url
from sitefacts.extraction.screening import screen
from sitefacts.lists.cards.reader import PRODUCT_PAGE
from sitefacts.manifests.rows import read_spec
from sitefacts.pipeline.adding import shop_feeds
from sitefacts.pipeline.adding.files import is_document
from sitefacts.pipeline.adding.known import Known
from sitefacts.pipeline.adding.listings import open_list, sample_of
from sitefacts.pipeline.adding.plans import Addition, Way
from sitefacts.pipeline.adding.probing import Look, Prober
from sitefacts.pipeline.adding.shops import HOME_PATH, ShopPlanner
from sitefacts.pipeline.discovery.bounds import site_of

_SITEMAP = re.compile(rb"<(\w+:)?(urlset|sitemapindex)[\s>]")
_NO_ANSWER = ("connection_failed", "timeout")


class AddressPlanner:
    def __init__(self, prober: Prober, known: Known, given: str, wanted_id: str | None, most_pages: int):
        self._prober, self._known, self._given, self._wanted_id = prober, known, given, wanted_id
        self._most_pages = most_pages  # of a list, that are read to count it

    def plan(self) -> Addition:
        """Raises SourceFault or BadInput."""
        url, look = self._arrive()
        refused = screen(look.page, url) if look.is_web_page else None
        if refused and not (refused.reason == "needs_javascript" and self._may_do_without_scripts(url, look)):
            raise SourceFault(refused.reason or "", refused.detail or "")
        if _SITEMAP.search(look.page.body[:2048]) and not look.is_web_page:
            return self._as_shop(self._prober.look(urljoin(url, "/")), is_home=True)
        if not look.is_web_page:
            return self._as_data(url, look)
        if _is_home(url, look):
            return self._as_shop(look, is_home=True)
        found, shop = self._as_web_page(url, look), self._known.shop(site_of(canonical_url(url)))
        if shop and found.sources and not self._known.count([row["id"] for row in found.sources]):
            return found.noting(f"Its whole shop is added as {shop.id}, so products may get a second record.")
        return found

    def _may_do_without_scripts(self, url: str, look: Look) -> bool:
        """By the data in its HTML, or by its shop's feed or sitemap."""
        return look.is_list or _is_home(url, look) or shop_feeds.collection_feed(look.page) is not None

    def _arrive(self) -> tuple[str, Look]:
        """A bare host is asked by https, and by http only where nothing answers that."""
        *others, last = (shop_feeds.with_full_pages(url) for url in _spellings(self._given))
        for url in others:
            try:
                return url, self._look(url)
            except SourceFault as fault:
                if fault.reason not in _NO_ANSWER:
                    raise
        return last, self._look(last)

    def _look(self, url: str) -> Look:
        return self._prober.look(url, self._wanted_id or page_id(site_id(url), url))

    def _id(self, url: str, *, many: bool, named_after: str | None = None) -> str:
        wanted = self._wanted_id or page_id(site_id(url), named_after or url)
        return self._known.id_for_url(url, wanted, many=many, insist=self._wanted_id is not None)

    def _as_data(self, url: str, look: Look) -> Addition:
        if look.is_list:
            return self._as_list(url, look, f"A list ({look.listed.format}).")
        if is_document(look):
            return self._as_one(url, look, "document", "A document.")
        raise SourceFault(*(look.listed.refusal or ("nothing_found", "It lists nothing.")))

    def _as_web_page(self, url: str, look: Look) -> Addition:
        recipe, passed_over = look.site.recipe, None
        if recipe.reads_product and (candidate := shop_feeds.collection_feed(look.page)):
            try:
                return self._as_collection(url, look, candidate)
            except shop_feeds.Unfit as why:
                passed_over = f"Its {candidate.kind} {why}."
        if look.is_list:
            return self._as_list(url, look, f"A list ({look.listed.format}).").noting(
                passed_over, "Items have only what their cards show." if recipe.reads_product else None
            )
        if _has_priced_variants(url, look):
            return self._as_list(url, look, "A product whose variants differ in price, so each is an item.")
        if recipe.record_schema == "none":
            if url.endswith("/") and (section := self._section(look)):
                return section
            return self._as_one(url, look, "document", "A web page, as a document.")
        if look.is_record or recipe.mapper not in (None, "product"):
            return self._as_one(
                url, look, "page", "A product's page." if recipe.reads_product else "One page."
            )
        if refusal := look.listed.refusal:
            raise SourceFault(*refusal)
        return self._as_shop(look, is_home=False)

    def _as_collection(self, url: str, look: Look, candidate: shop_feeds.Candidate) -> Addition:
        if as_page := self._known.id_of(url, many=True):
            raise shop_feeds.Unfit(f"is not used, since {as_page} reads its pages already")
        try:
            feed = shop_feeds.confirmed(self._prober, candidate, look, self._most_pages)
        except shop_feeds.Unfit as why:
            if self._known.id_of(candidate.url, many=True):  # its pages would give each product twice
                raise SourceFault("nothing_found", f"It was added by its feed, which now {why}.") from why
            raise
        why_this = f"A collection, by its {candidate.kind}, which has every variant in few requests."
        list_id = self._id(feed.url, many=True, named_after=url.partition("?")[0])
        return feed.as_addition(self._prober, self._given, "list", why_this, list_id).noting(
            shop_feeds.other_currency(feed, look.page)
        )

    def _as_list(self, url: str, look: Look, why: str) -> Addition:
        list_id = self._id(url, many=True)
        listing = open_list(self._prober, url, look)
        listing.read_on(self._prober, 1 if listing.total else self._most_pages, list_id)
        return listing.as_addition(self._prober, self._given, "list", why, list_id)

    def _as_one(self, url: str, look: Look, way: Way, why: str) -> Addition:
        source_id = self._id(url, many=False)
        return Addition(
            given=self._given,
            way=way,
            why=why,
            id=source_id,
            count=1,
            requests=2,  # with robots.txt
            seconds=self._prober.seconds_for(url, 2),
            sample=[sample_of(source_id, look.record)] if way == "page" else [],
            sources=[{"id": source_id, "url": url}],
        )

    def _section(self, look: Look) -> Addition | None:
        found = self._shop_planner(look, is_home=False).plan()
        return found if found and found.count > 1 else None

    def _shop_planner(self, look: Look, *, is_home: bool) -> ShopPlanner:
        return ShopPlanner(
            self._prober, self._known, self._given, look, self._wanted_id, self._most_pages, is_home=is_home
        )

    def _as_shop(self, look: Look, *, is_home: bool) -> Addition:
        planner = self._shop_planner(look, is_home=is_home)
        if found := planner.plan():
            return found
        if look.is_list:
            return self._as_list(look.page.url, look, "A shop whose home page lists its products.")
        if look.needs_scripts and not look.is_rendered:
            raise SourceFault("needs_javascript", "It shows nothing until its scripts run.")
        reason, why = "nothing_found", "No feed, category or product was found on this site."
        if not is_home:
            reason, why = "not_a_product", "It is no product and no list, and leads to none."
        return Addition(given=self._given, way="none", why=why, reason=reason).noting(*planner.passed_over)


def _is_home(url: str, look: Look) -> bool:
    """/de/ is a home page in German, and /tv/ a category in English."""
    address = urlsplit(canonical_url(url))
    home = None if address.query else HOME_PATH.fullmatch(address.path)
    if home is None or (look.site.recipe.reads_product and look.is_record):
        return False
    return not (home["language"] and look.is_list) or (look.page.language or "").startswith(home["language"])


def _spellings(given: str) -> list[str]:
    """Raises BadInput."""
    if "://" in given:
        urls = [given]
    elif (port := re.match(r"[^/?#]*:(\d+)($|[/?#])", given)) and not port[1].endswith("443"):
        urls = [f"http://{given}"]
    else:
        urls = [f"https://{given}", *([] if port else [f"http://{given}"])]
    checked = (read_spec({"url": url}).address for url in urls)
    return [url if urlsplit(url).path else urlsplit(url)._replace(path="/").geturl() for url in checked]


def _has_priced_variants(url: str, look: Look) -> bool:
    """An address with a query may well name one variant."""
    if look.listed.format != PRODUCT_PAGE or "?" in canonical_url(url) or len(look.entries) < 2:
        return False
    return len({(entry.read().data or {}).get("price") for entry in look.entries.values()}) > 1
