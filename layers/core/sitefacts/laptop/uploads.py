"""The files that were uploaded to the console, kept in the store's folder for later refreshes."""

import shutil
from pathlib import Path

from sitefacts.domain.digests import digest
from sitefacts.pipeline.export.destinations import replacing
from sitefacts.storage.folder import PRIVATE_FOLDER, disk_errors
from sitefacts.storage.store import Store

UPLOADS = "uploads"

_SOURCE = ".source"  # beside a source's files: its id. No upload's name starts with a dot.


def keep_upload(folder: Path, dataset: str, source_id: str, file: Path) -> Path:
    """Each source has a place of its own, so that only its next file replaces this one."""
    place = folder / UPLOADS / dataset / digest(source_id)
    with disk_errors(folder):
        (folder / UPLOADS).mkdir(PRIVATE_FOLDER, exist_ok=True)
        place.mkdir(parents=True, exist_ok=True)
        (place / _SOURCE).write_bytes(source_id.encode())
        with replacing(place / file.name) as kept, file.open("rb") as content:
            shutil.copyfileobj(content, kept)
    return place / file.name


def erase_purged_uploads(store: Store, folder: Path, dataset: str) -> None:
    with disk_errors(folder):
        for marker in list((folder / UPLOADS / dataset).glob(f"*/{_SOURCE}")):
            source = store.sources(dataset).value(marker.read_bytes().decode())
            if source and source.purged:
                shutil.rmtree(marker.parent, ignore_errors=True)  # another command may be at it too
