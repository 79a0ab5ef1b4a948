"""Writing a file so that it appears whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

DRAFT_SUFFIX = ".part"


@contextmanager
def replacing(path: Path, *, draft_prefix: str = "", mode: int = 0o666) -> Iterator[Path]:
    """An empty draft beside `path`, which is synced and takes its place and mode if the block ends well.

    `mode` is for a new file. A killed writer leaves its draft behind, hidden unless `draft_prefix` gives it
    a name to be found by.
    """
    draft = path.with_name(f"{draft_prefix}.{os.urandom(8).hex()}{DRAFT_SUFFIX}")
    file = open(draft, "xb", buffering=0, opener=partial(os.open, mode=mode))  # noqa: SIM115
    try:
        with file:
            with suppress(FileNotFoundError):
                shutil.copymode(path, draft)
            yield draft
            os.fsync(file.fileno())
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
