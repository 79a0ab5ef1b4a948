"""The versions that a record names, and the stored account of each, by which it can be reproduced."""

from contextlib import suppress
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import msgspec

from sitefacts.extraction.fields.schemas import schema_version
from sitefacts.extraction.recipes import EXTRACTOR_VERSION, describe_extractor
from sitefacts.settings.dataset import SiteSettings
from sitefacts.settings.rules import Recipe
from sitefacts.storage.layout import Folder
from sitefacts.storage.protocols import Blobs, Missing
from sitefacts.storage.rows import UNDECODABLE
from sitefacts.storage.store import Store

TEXT_ONLY = "none"  # the schema version of a record that is only a document


class Versions(NamedTuple):
    schema: str
    extractor: str


_versions: dict[str, Versions] = {}
# For each account: the time of the latest request for which this process has seen it whole.
_kept: WeakKeyDictionary[Blobs, dict[str, float]] = WeakKeyDictionary()


def versions_of(site: SiteSettings) -> Versions:
    if site.recipe_id not in _versions:
        _versions[site.recipe_id] = Versions(
            schema_version(site.recipe), f"{EXTRACTOR_VERSION}+{site.recipe_id}"
        )
    return _versions[site.recipe_id]


def account_of(site: SiteSettings) -> dict[str, Any]:
    account = {"recipe": site.recipe.model_dump(mode="json")} | describe_extractor(site.recipe)
    rules = site.list_rules.model_dump(mode="json", exclude_defaults=True)
    return account | {"list_rules": rules} if rules else account


def keep_extractor(
    store: Store, dataset: str, site: SiteSettings, *, since: float = 0, again: bool = False
) -> None:
    """Store the account, unless this process has done so for a request that was made at `since` or later."""
    key, kept = _key(dataset, versions_of(site).extractor), _kept.setdefault(store.blobs, {})
    if again or key not in kept or kept[key] < since:
        store.blobs.put(key, msgspec.json.encode(account_of(site)))
        kept[key] = since


def stored_extractor(store: Store, dataset: str, version: str) -> dict[str, Any]:
    """Raises Missing if the account is lost or damaged."""
    with suppress(Missing, KeyError, *UNDECODABLE):
        account = msgspec.json.decode(store.blobs.get(_key(dataset, version)), type=dict[str, Any])
        Recipe.model_validate(account["recipe"])
        return account
    raise Missing(f"The account of the extractor {version} is lost or damaged.")


def _key(dataset: str, version: str) -> str:
    return f"{Folder.EXTRACTORS}/{dataset}/{version}.json"
