"""The folders of a dataset, and the sources that are their files."""

from collections.abc import Iterator
from itertools import takewhile

import msgspec
from msgspec.structs import replace

from sitefacts.domain.datasets import DatasetRow
from sitefacts.domain.errors import BadInput
from sitefacts.domain.folders import id_prefix
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.sources import Source
from sitefacts.domain.specs import Spec
from sitefacts.storage.protocols import Missing
from sitefacts.storage.store import Store

_MAX_BYTES = 200_000  # of the dataset's row


def folders(store: Store, dataset: str) -> dict[str, Spec]:
    """By id, each folder's row of the manifest."""
    row = store.datasets().value(dataset)
    return row.folders if row else {}


def change_folders(store: Store, dataset: str, changes: dict[str, Spec | None]) -> None:
    """Store each folder under its id, or with None forget it. Raises BadInput if there are too many."""

    def change(row: DatasetRow | None) -> DatasetRow:
        assert row is not None
        kept = {name: folder for name, folder in (row.folders | changes).items() if folder}
        if len(msgspec.json.encode(kept)) > _MAX_BYTES:
            raise BadInput(f"{len(kept):,} folders are too many for one dataset. List the folder above them.")
        return replace(row, folders=kept)

    if changes:
        store.datasets().update(dataset, change)


def members(store: Store, dataset: str, folder_id: str) -> Iterator[Source]:
    """Every source that has come from the folder, whether or not its file is still there."""
    prefix = id_prefix(folder_id)
    rows = takewhile(lambda row: row.name.startswith(prefix), store.sources(dataset).scan(after=prefix))
    return (row.value for row in rows if row.value.spec.folder == folder_id)


def check_still_in_folder(store: Store, dataset: str, spec: Spec) -> None:
    """Raises SourceFault. A file has vanished only if its folder is there to show it."""
    folder = folders(store, dataset).get(spec.folder) if spec.folder else None
    if folder is None:
        return
    try:
        is_there = store.files.holds(folder.address, spec.address)
    except Missing as error:
        raise SourceFault("file_unreadable", str(error)) from error
    if not is_there:
        raise SourceFault("not_found", "The file is no longer in its folder.")
