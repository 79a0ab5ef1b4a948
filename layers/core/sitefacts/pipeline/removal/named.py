"""The sources that a person names, each by its own id or all of a shop's by that shop's."""

from collections.abc import Callable, Iterable
from itertools import chain

from sitefacts.pipeline.core.records import find_source
from sitefacts.pipeline.discovery.shops import shop_sources
from sitefacts.storage.store import Store


class NamedSources:
    def __init__(self, store: Store, dataset: str, ids: Iterable[str]) -> None:
        """Raises BadInput for an unknown id."""
        given = dict.fromkeys(ids)
        self._shops = shop_sources(store, dataset, given)
        self._own = [find_source(store, dataset, name).name for name in given if name not in self._shops]

    def change_each(self, change: Callable[[str], bool]) -> list[str]:
        """Gives the sources for which `change` is true, after the shops that have any of them."""
        changed = dict.fromkeys(filter(change, chain(self._own, *self._shops.values())))
        shops = [name for name, ids in self._shops.items() if not changed.keys().isdisjoint(ids)]
        return [*shops, *changed]
