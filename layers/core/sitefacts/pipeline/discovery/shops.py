"""The shops that were added to a dataset, and all the scopes that its refreshes discover."""

from itertools import takewhile

from msgspec.structs import replace

from sitefacts.domain.datasets import Shop
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.settings.scope import Scope
from sitefacts.storage.store import Store


def scopes_of(store: Store, dataset: str) -> list[Scope]:
    """The settings' own scope, and those of the shops that are read page by page."""
    own = saved_settings(store, dataset).dataset.scope
    return [*([own] if own else []), *(scope for _, scope in shop_scopes(store, dataset))]


def shop_scopes(store: Store, dataset: str) -> list[tuple[str, Scope]]:
    """Each with its shop's id."""
    shops = store.dataset(dataset).value.shops.values()
    return [
        (shop.id, Scope.model_validate(shop.scope))
        for shop in shops
        if shop.scope and is_in_use(store, dataset, shop)
    ]


def is_in_use(store: Store, dataset: str, shop: Shop) -> bool:
    """Whether any of its sources has not been removed."""
    sources, prefix = store.sources(dataset), f"{shop.id}:"
    if shop.way == "feed":
        feed = sources.value(shop.id)
        return feed is not None and not feed.retired
    rows = takewhile(lambda row: row.name.startswith(prefix), sources.scan(after=prefix))
    return any(not row.value.retired for row in rows)


def remember_shops(store: Store, dataset: str, shops: dict[str, Shop]) -> None:
    store.datasets().update(dataset, lambda row: row and replace(row, shops=row.shops | shops))
