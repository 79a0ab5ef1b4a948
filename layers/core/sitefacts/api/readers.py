"""Who may search a dataset through a stack's endpoint."""

from collections.abc import Iterator

from sitefacts.api import arguments
from sitefacts.api.connection import Connection
from sitefacts.aws.storage.readers import Reader, grant, readers_of, revoke

__all__ = ["Reader", "Readers"]


class Readers:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def __iter__(self) -> Iterator[Reader]:
        return readers_of(self._connection.store, self._connection.name)

    def grant(self, arn: str, groups: arguments.Names = ()) -> Reader:
        """Let an IAM role or user search, in these groups and no others."""
        arn, names = arguments.text("arn", arn), arguments.names("groups", groups)
        return grant(self._connection.store, self._connection.name, arn, names)

    def revoke(self, arn: str) -> None:
        revoke(self._connection.store, self._connection.name, arguments.text("arn", arn))
