"""A dataset's settings: chosen from the file, saved by a run, and read back by everything else."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from pydantic import ValidationError

from sitefacts.domain import sources
from sitefacts.domain.clock import MINUTE
from sitefacts.domain.datasets import DatasetRow
from sitefacts.domain.errors import BadInput
from sitefacts.domain.sources import Source
from sitefacts.pipeline.core.unsettled import busy_sources
from sitefacts.settings.dataset import DatasetTable, Settings
from sitefacts.settings.fetch import resolve_headers
from sitefacts.settings.load import DEFAULT_PATH, read_settings_file
from sitefacts.settings.rules import Rules
from sitefacts.settings.secrets import Secrets
from sitefacts.storage.counts.folding import fold_counts
from sitefacts.storage.layout import Folder
from sitefacts.storage.protocols import Missing
from sitefacts.storage.store import FORMAT_VERSION, Store

_SCHEMA_FORMS = 'schema must be "product", "none" or the path of a JSON Schema'

_SAVING_SECONDS = 15 * MINUTE  # a younger blob may be about to be named
_parsed: dict[str, tuple[str, Settings]] = {}  # by dataset, with the etag of the row that they came from


def saved_settings(store: Store, dataset: str) -> Settings:
    """Always current: only the parsing is cached. Raises Missing if they are lost or damaged."""
    row = store.dataset(dataset)
    etag, settings = _parsed.get(dataset, (None, None))
    if settings is None or etag != row.etag:
        try:
            settings = Settings.model_validate_json(store.blobs.get(row.value.settings))
        except (Missing, ValidationError) as error:
            if store.dataset(dataset).etag != row.etag:  # they have been replaced just now
                return saved_settings(store, dataset)
            raise Missing(
                f"The saved settings of the dataset {dataset} are lost or damaged. To mend them, run"
                f" `sitefacts run --config FILE` with a file that has the table [datasets.{dataset}]."
            ) from error
        settings = settings.with_learned(_learned(row.value), row.value.columns)
        _parsed[dataset] = row.etag, settings
    return settings


def _learned(row: DatasetRow) -> dict[str, Rules]:
    return {host: Rules.model_validate(rules) for host, rules in row.learned.items()}


def chosen_settings(store: Store | None, dataset: str, config: Path | None) -> Settings:
    """The file's settings, checked. What no file gives stands as saved, or else at its default."""
    row, path = store.datasets().value(dataset) if store else None, config or DEFAULT_PATH

    def saved() -> Settings:
        return saved_settings(store, dataset) if store and row else Settings()

    if config is None and not path.exists():
        return saved()
    file = read_settings_file(path)
    # A file that does not name the dataset may well be meant for another.
    if dataset in file.datasets:
        table = _with_chosen(_with_schema(file.datasets[dataset], path), row.chosen if row else {})
    else:
        table = saved().dataset
    settings = file.settings(table).with_learned(_learned(row) if row else {}, row.columns if row else {})
    _check_rules(settings, f"{path}: datasets.{dataset}")
    _check_alerts(settings, f"{path}: datasets.{dataset}.alerts")
    return settings


def _with_chosen(table: DatasetTable, chosen: dict[str, Any]) -> DatasetTable:
    """No file has stated what `add` chose, so a table that only adds an alert must not undo it."""
    stated = table.model_fields_set
    if "record_schema" in stated and table.record_schema != "none":
        return table
    return table.model_copy(update={name: value for name, value in chosen.items() if name not in stated})


def make_for_documents(store: Store, dataset: str, settings: Settings, *, search: bool) -> Settings:
    """Save a new dataset as one of text alone, and give its settings."""
    chosen = {"record_schema": "none", "search": search}
    table = DatasetTable().model_copy(update=chosen)
    settings = settings.model_copy(update={"dataset": table}).with_learned(settings.learned)
    save_settings(store, dataset, settings)
    store.datasets().update(dataset, lambda row: row and replace(row, chosen=chosen))
    return settings


def check_secrets(settings: Settings, secret: Secrets) -> None:
    """Raise BadInput for a reference that cannot be resolved, before a run changes anything."""
    for host, site in settings.dataset.sites.items():
        try:
            resolve_headers(site.headers, secret)
        except BadInput as error:
            raise BadInput(f"The headers of {host}: {error}") from error
        try:
            if site.login:
                site.login.values(secret)
        except BadInput as error:
            raise BadInput(f"The login of {host}: {error}") from error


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


def _check_alerts(settings: Settings, where: str) -> None:
    """An alert on a mistyped field would be silent for ever."""
    from sitefacts.extraction.fields.schemas import shape_of

    if not (wanted := {field for alert in settings.dataset.alerts for field in alert.fields}):
        return
    known = {"title", "text_hash", "unread_pages"}  # a document's
    for host in ("", *settings.dataset.sites):
        if (recipe := settings.recipe_for(host)).record_schema != "none":
            known.update(shape_of(recipe).properties)
    if unknown := sorted(wanted - known):
        raise BadInput(f"{where}: there is no field {unknown[0]!r}. There are: {', '.join(sorted(known))}.")


def save_settings(store: Store, dataset: str, settings: Settings) -> None:
    """Those that they replace are deleted, since a header may have held a key."""
    encoded = settings.model_dump_json(exclude_defaults=True).encode()
    before = store.datasets().value(dataset)
    with suppress(Missing):
        if before and store.blobs.get(before.settings) == encoded:
            return
    # No key is used twice, so deleting replaced settings cannot hit the same ones saved again.
    key = f"{_settings_blobs(dataset)}{os.urandom(8).hex()}.json"
    store.versions().update("format", lambda version: version or FORMAT_VERSION)
    store.blobs.put(key, encoded)

    def with_key(old: DatasetRow | None) -> DatasetRow:
        if old is None:
            return DatasetRow(key)
        return replace(
            old, settings=key, chosen=old.chosen if settings.dataset.record_schema == "none" else {}
        )

    store.datasets().update(dataset, with_key)
    if before is None:
        fold_counts(store, dataset)  # while it has no sources, so that none has to be counted later
    revoke_outdated_work(store, dataset)
    if before:
        store.blobs.delete(before.settings)


def sweep_settings(store: Store, dataset: str) -> None:
    """Delete replaced settings that a stopped command or an earlier release left behind."""
    before = store.clock.now() - _SAVING_SECONDS
    old = {blob.key for blob in store.blobs.list(_settings_blobs(dataset)) if blob.modified_at < before}
    for key in old - {store.dataset(dataset).value.settings}:
        store.blobs.delete(key)


def _settings_blobs(dataset: str) -> str:
    return f"{Folder.SETTINGS}/{dataset}/"


def revoke_outdated_work(store: Store, dataset: str) -> None:
    """Make work under way start again if its schema or rules have changed."""
    if not store.has_open_run(dataset):
        return  # all work is for a run, and that of a later one will read the new settings
    settings, now = saved_settings(store, dataset), store.clock.now()

    def revoke(source: Source | None) -> Source | None:
        if source is None or not source.busy:
            return None
        return sources.respecify(
            source, source.spec, settings.site_of(source.spec, source.host).recipe_id, now
        )

    for stored in busy_sources(store, dataset):
        store.sources(dataset).update(stored.name, revoke)
