"""Keeping a folder's datasets to their schedules."""

from collections.abc import Callable
from pathlib import Path

from sitefacts.api.connection import Connection
from sitefacts.domain.errors import BadInput
from sitefacts.laptop.deployment import Laptop
from sitefacts.laptop.watch import Notice, Watch

__all__ = ["Notice", "watch"]


def watch(
    connection: Connection, config: Path | None, whole_store: bool, tell: Callable[[Notice], None]
) -> None:
    laptop = connection.deployment
    if not isinstance(laptop, Laptop):
        raise BadInput("A stack keeps its own schedule, and needs no watch.")
    if not whole_store:
        laptop.open().dataset(connection.name)
    Watch(laptop, config, None if whole_store else connection.name, tell).run()
