"""A folder that a manifest names: each file below it is a source of its own."""

import unicodedata
from urllib.parse import quote

import msgspec

from sitefacts.domain.digests import digest
from sitefacts.domain.specs import MAX_ID_LENGTH, Spec

_EXAMPLES = 3  # names that are kept of each kind of file left out
_DIGEST_LENGTH = 12
_ID_START = MAX_ID_LENGTH - _DIGEST_LENGTH - 1
_SYSTEM_NAMES = ("__macosx", "__pycache__", "$recycle.bin", "@eadir", "desktop.ini", "thumbs.db")
_TEMPORARY_ENDINGS = ("~", ".tmp", ".swp", ".lock", ".part", ".crdownload")


class LeftOut(msgspec.Struct):
    count: int = 0
    examples: list[str] = []


class Listing(msgspec.Struct, omit_defaults=True):
    """What was found below a folder."""

    paths: list[str] = []  # relative to it, with / between their parts
    left_out: dict[str, LeftOut] = {}  # by reason

    def leave_out(self, reason: str, path: str) -> None:
        noted = self.left_out.setdefault(reason, LeftOut())
        noted.count += 1
        noted.examples = sorted([*noted.examples, printable(path)])[:_EXAMPLES]


class FolderAccount(msgspec.Struct, frozen=True):
    """What a run tells of a folder."""

    id: str
    files: int = 0
    left_out: dict[str, LeftOut] = {}
    problem: str | None = None  # why it could not be listed


def is_hidden(name: str) -> bool:
    """Whether a file or folder is one that a system or an editor keeps for itself."""
    lower = name.lower()
    return lower.startswith((".", "~$")) or lower.endswith(_TEMPORARY_ENDINGS) or lower in _SYSTEM_NAMES


def printable(name: str) -> str:
    """With ? for each control character, and for each byte that is no text."""
    return "".join(each if each.isprintable() or unicodedata.category(each) == "Zs" else "?" for each in name)


def id_prefix(folder_id: str) -> str:
    """What the ids of all its files start with."""
    return f"{folder_id}/"[:_ID_START]


def member_spec(folder: Spec, path: str) -> Spec:
    """The source for one file. An id that had to be cut or cleaned ends in a digest of the whole."""
    whole = f"{folder.id}/{unicodedata.normalize('NFC', path)}"
    shown = printable(whole)
    is_fit = shown == whole and len(whole) <= MAX_ID_LENGTH
    return Spec(
        whole if is_fit else f"{shown[:_ID_START]}~{digest(whole)[:_DIGEST_LENGTH]}",
        file=f"{folder.file}/{path}",
        open_url=folder.open_url and f"{folder.open_url.rstrip('/')}/{quote(path)}",
        groups=folder.groups,
        labels=folder.labels,
        many=folder.many,
        folder=folder.id,
    )
