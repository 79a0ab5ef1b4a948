"""A dataset: one tenant's sources, under one schema."""

import re
from typing import Any

import msgspec

from sitefacts.domain.errors import BadInput
from sitefacts.domain.specs import Spec

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")


class Shop(msgspec.Struct, frozen=True, omit_defaults=True):
    """A whole shop that was added. It lapses while all its sources are removed."""

    id: str  # that of its feed, or what its sources' ids start with
    way: str
    scope: dict[str, Any] | None = None  # in which each refresh looks for new pages


class DatasetRow(msgspec.Struct, frozen=True, omit_defaults=True):
    settings: str  # the blob of the settings that its last run saved
    learned: dict[str, dict[str, Any]] = {}  # by host: the site rules that reviewers asked to remember
    columns: dict[str, dict[str, str]] = {}  # by list: each field's column, as reviewers have answered
    shops: dict[str, Shop] = {}  # by address
    folders: dict[str, Spec] = {}  # by id: each one's row of the manifest
    # What `add` chose in making it for documents. It holds where a settings file does not say otherwise.
    chosen: dict[str, Any] = {}


class Steps(msgspec.Struct, frozen=True):
    """How far a long task has come."""

    step: int = 0
    cursor: str = ""  # within the step


def checked_name(name: str) -> str:
    """Names become parts of keys and paths."""
    if not _NAME.fullmatch(name):
        raise BadInput(f"{name!r} cannot name a dataset: use up to 64 letters, digits, '-' and '_'.")
    return name
