"""The versions that a record names, and the stored account of each, by which it can be reproduced."""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import msgspec

from sitefacts.extraction.fields.schemas import schema_version
from sitefacts.extraction.recipes import EXTRACTOR_VERSION, describe_extractor
from sitefacts.settings.dataset import SiteSettings
from sitefacts.storage.layout import Folder
from sitefacts.storage.protocols import Blobs
from sitefacts.storage.store import Store

TEXT_ONLY = "none"  # the schema version of a record that is only a document


class Versions(NamedTuple):
    schema: str
    extractor: str


_versions: dict[str, Versions] = {}
_kept: WeakKeyDictionary[Blobs, set[str]] = WeakKeyDictionary()


def versions_of(site: SiteSettings) -> Versions:
    if site.recipe_id not in _versions:
        _versions[site.recipe_id] = Versions(
            schema_version(site.recipe), f"{EXTRACTOR_VERSION}+{site.recipe_id}"
        )
    return _versions[site.recipe_id]


def keep_extractor(store: Store, dataset: str, site: SiteSettings) -> None:
    key, kept = _key(dataset, versions_of(site).extractor), _kept.setdefault(store.blobs, set())
    if key not in kept:
        account = {"recipe": site.recipe.model_dump(mode="json")} | describe_extractor(site.recipe)
        store.blobs.put(key, msgspec.json.encode(account))
        kept.add(key)


def stored_extractor(store: Store, dataset: str, version: str) -> dict[str, Any]:
    return msgspec.json.decode(store.blobs.get(_key(dataset, version)), type=dict[str, Any])


def _key(dataset: str, version: str) -> str:
    return f"{Folder.EXTRACTORS}/{dataset}/{version}.json"
