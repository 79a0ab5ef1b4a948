"""What a column's heading means."""

import re
import unicodedata
from difflib import SequenceMatcher
from functools import lru_cache

from sitefacts.manifests.formats import Flaw, shown

COLUMNS = frozenset({"id", "url", "file", "sku", "variant", "title", "pages", "open_url", "groups", "many"})

_SEPARATORS = re.compile(r"[\W_]+")
_BY_LETTERS = {column.replace("_", ""): column for column in COLUMNS}
_ACCESS_RULE = re.compile(
    r"(access|acl|allow|allowed|permitted|read|reader|security|user)?groups?(ids?|names?|list)?"
    r"|acls?|access(control|list|roles?)?|permissions?|allowed(roles|users)|readers|(visible|restricted)to"
    r"|gruppen?|groupes?|grupos?|grupp[io]|groep(en)?"
)


def column_of(heading: str) -> str:
    """One of COLUMNS, however it is cased or spaced, or else the name of a label."""
    name = " ".join(unicodedata.normalize("NFC", heading).replace("\ufeff", "").lower().split())
    return _BY_LETTERS.get(re.sub(r"[ _-]", "", name), name)


@lru_cache(maxsize=256)
def name_columns(headings: tuple[str, ...]) -> tuple[str, ...]:
    columns = tuple(map(column_of, headings))
    seen = set()
    for heading, column in zip(headings, columns, strict=True):
        if column and column in seen:
            raise Flaw(f"the column {shown(column)} appears twice.")
        seen.add(column)
        if "groups" not in columns and _resembles_groups(column):
            raise Flaw(
                f"the column {shown(heading)} looks like an access rule, but only 'groups' limits who may "
                "find a source. Rename it to 'groups' or, if it is a label, to something like 'category'."
            )
    return columns


def _resembles_groups(column: str) -> bool:
    letters = _SEPARATORS.sub("", column)
    if _ACCESS_RULE.fullmatch(letters):
        return True
    return len(letters) < 10 and SequenceMatcher(None, letters, "groups").ratio() >= 0.8
