"""What a dataset has already, so that nothing is added twice and no id is taken from another source."""

from functools import cached_property
from pathlib import Path

from sitefacts.domain.datasets import Shop
from sitefacts.domain.readable_ids import told_apart
from sitefacts.domain.sources import Source
from sitefacts.domain.specs import Spec
from sitefacts.domain.urls import canonical_url
from sitefacts.pipeline.core.deployment import Deployment
from sitefacts.pipeline.core.folders import folders
from sitefacts.pipeline.discovery.shops import is_in_use


class Known:
    """It only reads. It also knows the ids that it has given out itself."""

    def __init__(self, deployment: Deployment, dataset: str) -> None:
        store = deployment.open() if deployment.exists() else None
        self._store = store if store and store.datasets().get(dataset) else None
        self._deployment, self._dataset = deployment, dataset
        self._given: dict[str, str] = {}  # by id: the address

    @property
    def is_new(self) -> bool:
        return self._store is None

    def count(self, source_ids: list[str]) -> int:
        rows = self._store.sources(self._dataset).get_many(source_ids) if self._store else {}
        return sum(not row.value.retired for row in rows.values()) + len(self._folders.keys() & source_ids)

    def shop(self, address: str) -> Shop | None:
        shop = self._store.dataset(self._dataset).value.shops.get(address) if self._store else None
        return shop if self._store and shop and is_in_use(self._store, self._dataset, address) else None

    def id_for_url(self, url: str, wanted: str, *, many: bool, insist: bool = False) -> str:
        """That of the source which has the URL, or else `wanted`, made free unless the user insists on it."""
        return self.id_of(url, many=many) or self._take(wanted, canonical_url(url), insist=insist)

    def id_of(self, url: str, *, many: bool) -> str | None:
        aliases = self._store.aliases(self._dataset, url).scan() if self._store else ()
        for source in filter(None, (self._source(row.name) for row in aliases)):
            spec = source.spec
            if spec.many == many and not (spec.sku or spec.variant or spec.pages or source.retired):
                return spec.id
        return None

    def id_for_file(self, path: Path, wanted: str, *, insist: bool = False) -> str:
        if self._store is None:
            return self._take(wanted, str(path), insist=insist)
        name = self._deployment.file_name(self._dataset, path)
        return self._ids_by_file.get(name) or self._take(wanted, name, insist=insist)

    def _take(self, wanted: str, address: str, *, insist: bool) -> str:
        source = self._source(wanted)
        holder = self._given.get(wanted)
        if holder is None and source:
            holder = canonical_url(source.spec.url) if source.spec.url else source.spec.file
        elif holder is None and wanted in self._folders:
            holder = self._folders[wanted].file
        source_id = wanted if insist or holder in (None, address) else told_apart(wanted, address)
        self._given[source_id] = address
        return source_id

    def _source(self, source_id: str) -> Source | None:
        return self._store.sources(self._dataset).value(source_id) if self._store else None

    @cached_property
    def _ids_by_file(self) -> dict[str | None, str]:
        rows = self._store.lists(self._dataset).scan() if self._store else ()
        sources = filter(None, (self._source(row.name) for row in rows))
        lists = (each.spec for each in sources if each.spec.many and not each.retired)
        return {spec.file: spec.id for spec in (*lists, *self._folders.values())}

    @cached_property
    def _folders(self) -> dict[str, Spec]:
        return folders(self._store, self._dataset) if self._store else {}
