"""Who may search a dataset through the stack's endpoint, and in which groups."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

import msgspec

from sitefacts.domain.errors import BadInput
from sitefacts.storage.layout import Partition
from sitefacts.storage.rows import Rows
from sitefacts.storage.store import Store

_ACCOUNT = r"arn:(aws[a-z-]*):(?:iam|sts)::(\d{12})"
_NAME = r"[\w+=,.@-]{1,64}"
_IDENTITY = re.compile(rf"{_ACCOUNT}:(user|role)/(?:[!-~]{{1,510}}/)?({_NAME})", re.ASCII)
_SESSION = re.compile(rf"{_ACCOUNT}:assumed-(role)/({_NAME})/[^/]+", re.ASCII)


class Reader(msgspec.Struct, frozen=True):
    principal: str
    dataset: str
    groups: tuple[str, ...]


def principal_of(arn: str) -> str | None:
    """A user's or role's ARN without its path, which a session's ARN does not show."""
    match = _IDENTITY.fullmatch(arn) or _SESSION.fullmatch(arn)
    return match and "arn:{}:iam::{}:{}/{}".format(*match.groups())


def grant(store: Store, dataset: str, arn: str, groups: Iterable[str]) -> Reader:
    reader = Reader(_checked_principal(arn), dataset, tuple(sorted(set(groups))))
    store.table.commit([_readers(store).put(f"{reader.principal} {dataset}", reader)])
    return reader


def revoke(store: Store, dataset: str, arn: str) -> None:
    name = f"{_checked_principal(arn)} {dataset}"
    if _readers(store).get(name) is None:
        raise BadInput(f"{arn} is not a reader of {dataset}.")
    store.table.commit([_readers(store).delete(name)])


def readers_of(store: Store, dataset: str) -> Iterator[Reader]:
    return (row.value for row in _readers(store).scan() if row.value.dataset == dataset)


def grants_of(store: Store, arn: str) -> dict[str, tuple[str, ...]]:
    """The caller's groups in each of their datasets."""
    principal = principal_of(arn)
    if principal is None:
        return {}
    following = (row.value for row in _readers(store).scan(after=principal))
    return {
        each.dataset: each.groups for each in takewhile(lambda each: each.principal == principal, following)
    }


def _readers(store: Store) -> Rows[Reader]:
    return store.rows(Partition.READERS, Reader)


def _checked_principal(arn: str) -> str:
    if principal := principal_of(arn):
        return principal
    raise BadInput(
        f"{arn!r} is not the ARN of an IAM role or user, such as arn:aws:iam::111122223333:role/app."
    )
