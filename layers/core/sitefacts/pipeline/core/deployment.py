"""Where a dataset lives and its work is done: a laptop or a stack."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from sitefacts.storage.store import Store

Progress = Callable[[str, int, int], None]  # what is being done, how many are done, and of how many


class Deployment(Protocol):
    kind: str  # "store" or "stack"

    @property
    def webhook_url(self) -> str | None:
        """The address under which webhooks arrive, if they can."""

    @property
    def address(self) -> dict[str, str]:
        """The arguments of `open_dataset` by which another process finds it."""

    def secret(self, name: str) -> str | None:
        """An API key, by the name of its environment variable."""

    def exists(self) -> bool: ...

    def open(self, *, create: bool = False) -> Store: ...

    def open_unchanged(self, *, create: bool = False) -> Store:
        """Without a look at its format, for a backup or a restore. `create` takes only an empty place."""

    def file_name(self, dataset: str, path: Path) -> str:
        """The name by which workers can read a local document."""

    def keep_file(self, dataset: str, source_id: str, name: str, body: bytes) -> None:
        """Keep a source's file under a name that starts with `uploads/`."""

    def starting(self, dataset: str, request: str, new_id: str) -> AbstractContextManager[str]:
        """The id for a command's run: a stopped command's, if it made the same request, or the new one."""

    def carry_out(self, dataset: str, run_id: str, progress: Progress) -> None:
        """Return when the run has finished, or when the rest of it would be a long wait."""

    def publish(self, dataset: str, progress: Progress) -> None:
        """See to it that what was just committed reaches the search index and the feeds."""


def silent(task: str, done: int, total: int) -> None:
    pass
