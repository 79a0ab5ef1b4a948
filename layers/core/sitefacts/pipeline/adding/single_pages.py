"""A site's pages from its sitemap or a crawl, and which of them hold records."""

from collections import defaultdict
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from sitefacts.domain.discoveries import Discovery
from sitefacts.domain.urls import canonical_url, url_pattern
from sitefacts.pipeline.adding.probing import Look, Prober
from sitefacts.pipeline.discovery.bounds import Bounds
from sitefacts.pipeline.discovery.survey import explore
from sitefacts.settings.scope import Scope

TRIAL_CRAWL_PAGES = 100
_MOST_PATTERNS = 12
_TRIED_OF_A_PATTERN = 3
_TRIED_IN_ALL = 24  # where patterns are few, more pages of each are tried
_MOST_TRIED_OF_A_PATTERN = 8


@dataclass
class SinglePages:
    scope: Scope
    report: Discovery
    requests: int  # that finding them took
    urls: list[str] = field(default_factory=list)
    tried: dict[str, Look] = field(default_factory=dict)  # those that hold a record
    strays: int = 0  # about how many of `urls` hold no record, though their addresses are of the same kind
    untried: int = 0  # pages that are left out because their kinds of address are rare

    @property
    def records(self) -> int:
        return max(len(self.urls) - self.strays, 0)

    @property
    def is_cut(self) -> bool:
        return self.scope.crawl and "page_limit" in self.report.reasons


def find_pages(prober: Prober, url: str, *, crawl: bool) -> SinglePages:
    """Addresses are grouped by their patterns, and a few of each are read to tell which are wanted."""
    trial = Scope(url=url, crawl=crawl, max_pages=TRIAL_CRAWL_PAGES if crawl else None)
    survey = explore(prober.store, prober.settings, trial, prober.secret, prober.progress)
    found = SinglePages(Scope(url=url, crawl=crawl), survey.report, survey.requests)
    urls = [row["url"] for row in survey.rows()]
    if prober.settings.dataset.record_schema == "none":
        found.urls = urls
        return found
    groups = _by_pattern(urls, Bounds(trial).folder)
    patterns = sorted(groups, key=lambda pattern: -len(groups[pattern]))
    share = min(max(_TRIED_IN_ALL // max(len(groups), 1), _TRIED_OF_A_PATTERN), _MOST_TRIED_OF_A_PATTERN)
    wanted = [
        each for each in patterns[:_MOST_PATTERNS] if _holds_records(prober, groups[each], share, found)
    ]
    others = [each for each in patterns[:_MOST_PATTERNS] if each not in wanted]
    if wanted:
        found.scope = _narrowed(found.scope, wanted, others)
        bounds = Bounds(found.scope)
        found.urls = [each for each in urls if not bounds.objection(canonical_url(each))]
        found.untried = len(
            {url for each in patterns[_MOST_PATTERNS:] for url in groups[each]} - {*found.urls}
        )
    return found


def _by_pattern(urls: list[str], folder: str) -> dict[str, list[str]]:
    """Without the start page."""
    groups = defaultdict(list)
    for url in urls:
        address = urlsplit(canonical_url(url))
        if (path := address.path.removeprefix(folder)).strip("/"):
            groups[folder + url_pattern(path)].append(url)
        elif address.query:
            groups[f"{address.path}?*"].append(url)
    return groups


def _holds_records(prober: Prober, urls: list[str], most: int, found: SinglePages) -> bool:
    """It tries pages from all over the group, and only a few if all of those hold a record."""
    hits = misses = 0
    for url in urls[:: max(len(urls) // most, 1)][:most]:
        if not misses and hits >= _TRIED_OF_A_PATTERN:
            break
        if (look := prober.try_look(url)) and look.is_record:
            found.tried[url] = look
            hits += 1
        elif look:
            misses += 1
    if hits:
        found.strays += round(len(urls) * misses / (hits + misses))
    return bool(hits)


def _narrowed(scope: Scope, wanted: list[str], others: list[str]) -> Scope:
    """A pattern also matches all that lies deeper, so others are excluded, unless a crawl needs them."""
    stems = tuple(pattern.partition("*")[0] for pattern in wanted)
    exclude = [
        pattern
        for pattern in others
        if pattern.startswith(stems) and not any(stem.startswith(pattern.partition("*")[0]) for stem in stems)
    ]
    if f"{Bounds(scope).folder}/" in stems:
        exclude.append(f"{Bounds(scope).folder}/$")
    return Scope(url=scope.url, crawl=scope.crawl, include=wanted, exclude=[] if scope.crawl else exclude)
