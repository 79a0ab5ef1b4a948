"""The shops that were added to a dataset, and all the scopes that its refreshes discover."""

from collections.abc import Collection, Iterator
from itertools import takewhile

from msgspec.structs import replace

from sitefacts.domain.datasets import Shop
from sitefacts.domain.sources import Source
from sitefacts.domain.urls import canonical_url
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.discovery.bounds import site_of
from sitefacts.settings.scope import Scope
from sitefacts.storage.store import Store


def scopes_of(store: Store, dataset: str) -> list[Scope]:
    """The settings' own scope, and those of the shops that are read page by page."""
    own = saved_settings(store, dataset).dataset.scope
    return [*([own] if own else []), *(scope for _, scope in shop_scopes(store, dataset))]


def shop_scopes(store: Store, dataset: str) -> list[tuple[str, Scope]]:
    """Each with its shop's id."""
    return [
        (shop.id, Scope.model_validate(shop.scope))
        for address, shop in _shops(store, dataset).items()
        if shop.scope and is_in_use(store, dataset, address)
    ]


def is_in_use(store: Store, dataset: str, address: str) -> bool:
    """Whether any source of the shop at this address has not been removed."""
    return any(not source.retired for source in _sources_of(store, dataset, address))


def shop_sources(store: Store, dataset: str, ids: Collection[str]) -> dict[str, list[str]]:
    """For each id that is a shop's and no source's own, the ids of that shop's sources."""
    found: dict[str, list[str]] = {}
    for address, shop in _shops(store, dataset).items():
        if shop.id in ids and not store.sources(dataset).get(shop.id):
            found.setdefault(shop.id, []).extend(
                each.spec.id for each in _sources_of(store, dataset, address)
            )
    return found


def _shops(store: Store, dataset: str) -> dict[str, Shop]:
    return store.dataset(dataset).value.shops


def _sources_of(store: Store, dataset: str, address: str) -> Iterator[Source]:
    """Without items, which follow their lists. A manifest may use the same prefix for another site."""
    shops, sources = _shops(store, dataset), store.sources(dataset)
    shop, site = shops[address], address.partition("/")[0]
    if shop.way == "feed":
        yield from filter(None, [sources.value(shop.id)])
        return
    prefix = f"{shop.id}:"
    inner_shops = tuple(f"{other.id}:" for other in shops.values() if other.id.startswith(prefix))
    for row in takewhile(lambda row: row.name.startswith(prefix), sources.scan(after=prefix)):
        spec = row.value.spec
        is_on_site = spec.url is not None and site_of(canonical_url(spec.url)) == site
        if is_on_site and not spec.listed_by and not f"{spec.id}:".startswith(inner_shops):
            yield row.value


def remember_shops(store: Store, dataset: str, shops: dict[str, Shop]) -> None:
    store.datasets().update(dataset, lambda row: row and replace(row, shops=row.shops | shops))
