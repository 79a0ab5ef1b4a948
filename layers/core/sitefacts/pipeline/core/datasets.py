"""A dataset's settings: chosen from the file, saved by a run, and read back by everything else."""

import os
from pathlib import Path

from msgspec.structs import replace

from sitefacts.domain import sources
from sitefacts.domain.datasets import DatasetRow
from sitefacts.domain.digests import digest
from sitefacts.domain.errors import BadInput
from sitefacts.domain.sources import Source
from sitefacts.settings.dataset import DatasetTable, Settings
from sitefacts.settings.load import DEFAULT_PATH, read_settings_file
from sitefacts.settings.rules import Rules
from sitefacts.storage.layout import Folder
from sitefacts.storage.store import FORMAT_VERSION, Store

_SCHEMA_FORMS = 'schema must be "product", "none" or the path of a JSON Schema'

_parsed: dict[str, tuple[str, Settings]] = {}  # by dataset, with the etag of the row that they came from


def saved_settings(store: Store, dataset: str) -> Settings:
    """Always current: only the parsing is cached."""
    row = store.dataset(dataset)
    etag, settings = _parsed.get(dataset, (None, None))
    if settings is None or etag != row.etag:
        learned = {host: Rules.model_validate(rules) for host, rules in row.value.learned.items()}
        settings = Settings.model_validate_json(store.blobs.get(row.value.settings)).with_learned(learned)
        _parsed[dataset] = row.etag, settings
    return settings


def chosen_settings(store: Store | None, dataset: str, config: Path | None) -> Settings:
    """The file's settings, checked. With no file the saved ones stand, or else the defaults."""
    saved = saved_settings(store, dataset) if store and store.datasets().get(dataset) else Settings()
    path = config or DEFAULT_PATH
    if config is None and not path.exists():
        return saved
    file = read_settings_file(path)
    if dataset in file.datasets:
        table = _with_schema(file.datasets[dataset], path)
    elif file.datasets or dataset != "default" or not _is_plain(saved.dataset):
        table = saved.dataset  # the file may well be meant for another dataset
    else:
        table = DatasetTable()  # its last rule has been deleted
    settings = file.settings(table).with_learned(saved.learned)
    _check_rules(settings, f"{path}: datasets.{dataset}")
    return settings


def _is_plain(table: DatasetTable) -> bool:
    return table.record_schema == "product" and not table.search


def _with_schema(table: DatasetTable, config: Path) -> DatasetTable:
    if isinstance(table.record_schema, dict):
        raise BadInput(f"{config}: {_SCHEMA_FORMS}.")
    if table.record_schema in ("product", "none"):
        return table
    if not os.path.isfile(config.parent / table.record_schema):  # noqa: PTH113 - Path's raises on a long name
        raise BadInput(f"{config}: {_SCHEMA_FORMS}, and there is no file {table.record_schema!r}.")
    from sitefacts.extraction.fields.schemas import read_schema

    return table.model_copy(update={"record_schema": read_schema(config.parent / table.record_schema)})


def _check_rules(settings: Settings, where: str) -> None:
    from sitefacts.extraction.recipes import check_recipe

    # With sites listed, the dataset's own rules may be only the part that they share.
    for host in settings.dataset.sites or [""]:
        try:
            check_recipe(settings.recipe_for(host))
        except BadInput as error:
            raise BadInput(f'{where}.sites."{host}": {error}' if host else f"{where}: {error}") from error


def save_settings(store: Store, dataset: str, settings: Settings) -> None:
    encoded = settings.model_dump_json(exclude_defaults=True)
    key = f"{Folder.SETTINGS}/{dataset}/{digest(encoded)}.json"
    row = store.datasets().value(dataset)
    if row is None or row.settings != key:
        store.versions().update("format", lambda _: FORMAT_VERSION)
        store.blobs.put(key, encoded.encode())
        store.datasets().update(dataset, lambda old: replace(old, settings=key) if old else DatasetRow(key))
        revoke_outdated_work(store, dataset)


def revoke_outdated_work(store: Store, dataset: str) -> None:
    """Make work under way start again if its schema or rules have changed."""
    settings, now = saved_settings(store, dataset), store.clock.now()

    def revoke(source: Source | None) -> Source | None:
        if source is None or not source.busy:
            return None
        return sources.respecify(source, source.spec, settings.site(source.host).recipe_id, now)

    for stored in store.sources_where(dataset, lambda standing: standing.activity == "busy"):
        store.sources(dataset).update(stored.name, revoke)
