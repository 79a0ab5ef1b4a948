"""The files that were uploaded to the console, kept among the store's blobs for later refreshes."""

from contextlib import suppress
from pathlib import PurePosixPath

import msgspec

from sitefacts.domain.digests import digest
from sitefacts.storage.layout import Folder
from sitefacts.storage.protocols import Missing
from sitefacts.storage.store import Store


def upload_name(dataset: str, source_id: str, file_name: str) -> str:
    """Each source has a place of its own, so that only its next file replaces this one."""
    return f"{Folder.UPLOADS}/{dataset}/{digest(source_id)}/{file_name}"


def is_upload(dataset: str, name: str, file_name: str) -> bool:
    """Whether `name` is that of the dataset's upload of a file, on a laptop or a stack."""
    parts = PurePosixPath(name).parts
    return parts[:2] == (Folder.UPLOADS, dataset) and parts[3:] == (file_name,)


def keep_upload(store: Store, dataset: str, source_id: str, name: str, body: bytes) -> None:
    """A note of whose it is comes first, by which a purge finds it after the source has got another file."""
    store.blobs.put(_notes(dataset) + digest(source_id, name), msgspec.json.encode([source_id, name]))
    store.blobs.put(name, body)


def erase_purged_uploads(store: Store, dataset: str) -> None:
    for note in list(store.blobs.list(_notes(dataset))):
        with suppress(Missing, msgspec.DecodeError):  # another command is at it too, or it is a draft
            source_id, name = msgspec.json.decode(store.blobs.get(note.key), type=tuple[str, str])
            source = store.sources(dataset).value(source_id)
            if source and source.purged:
                store.blobs.delete(name)
                store.blobs.delete(note.key)


def _notes(dataset: str) -> str:
    return f"{Folder.UPLOADS}/{dataset}/.sources/"
