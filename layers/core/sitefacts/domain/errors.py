"""Errors that reach the user. Each message says what went wrong and what to do about it."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager


class SitefactsError(Exception):
    """The base of every error that this package raises on purpose."""


class BadInput(SitefactsError):
    """A manifest, setting or argument is wrong. Nothing was changed."""


class StoreError(SitefactsError):
    """The store cannot be read or written."""


class EmbeddingError(SitefactsError):
    """The embedding model cannot be loaded or reached, or its answer cannot be used."""


class MissingExtra(SitefactsError):
    def __init__(self, extra: str) -> None:
        super().__init__(
            f'This needs the "{extra}" extra. In the project\'s folder, run: pip install ".[{extra}]"'
        )


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import of an optional dependency into its install line."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(extra) from error


def is_closed_pipe(error: BaseException) -> bool:
    """Whether a write failed because its reader has gone. Windows calls that an invalid argument."""
    return isinstance(error, BrokenPipeError) or (
        isinstance(error, OSError) and error.errno == errno.EINVAL and error.filename is None
    )


@contextmanager
def suppress_closed_pipe() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if not is_closed_pipe(error):
            raise
