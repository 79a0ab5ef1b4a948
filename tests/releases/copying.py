"""A folder's store on another back end, row for row, as if the release that wrote it had run there."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sitefacts.storage.protocols import ANYTHING, Key, Put


def copy_store(folder, store):
    with closing(sqlite3.connect(folder / "table.sqlite")) as table:
        for pk, sk, *rest in table.execute("SELECT pk, sk, etag, value, tag, lane, due_at FROM rows"):
            store.table.commit([Put(Key(pk, sk), ANYTHING, *rest)])
    for file in filter(Path.is_file, folder.glob("*/**/*")):
        store.blobs.put(file.relative_to(folder).as_posix(), file.read_bytes())
