"""Where an export goes. It appears there whole, or not at all."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

from sitefacts import drafts
from sitefacts.domain.errors import BadInput, SitefactsError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    is_open = False
    try:
        is_special = path.exists() and not path.is_file()  # a pipe or a device, which must stay what it is
        with (
            nullcontext(path) if is_special else drafts.replacing(path.resolve()) as draft,
            draft.open("wb") as file,
        ):
            is_open = True
            yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        kind = SitefactsError if is_open else BadInput
        raise kind(f"Cannot write {path}: {error.strerror or error}.") from error


@contextmanager
def staged(send: Callable[[Path], None]) -> Iterator[BinaryIO]:
    """A temporary file, handed to `send` once it is whole."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "export")
        with replacing(path) as file:
            yield file
        send(path)
