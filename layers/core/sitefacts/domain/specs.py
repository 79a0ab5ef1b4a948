"""What a manifest says about one source."""

from collections.abc import Collection

import msgspec
from msgspec.structs import replace

from sitefacts.domain.digests import digest
from sitefacts.domain.discoveries import FOUND_BY, REVIEW
from sitefacts.domain.urls import canonical_url

MAX_ID_LENGTH = 200
UNKNOWN_GROUPS = ("(unknown)",)  # for a record whose groups are lost, which is then open to no reader


class Spec(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    url: str | None = None
    # Instead of `url`: an absolute path on a laptop, a key under uploads/ on AWS.
    file: str | None = None
    sku: str | None = None
    variant: str | None = None
    title: str | None = None
    pages: tuple[int, int] | None = None  # inclusive, from 1
    open_url: str | None = None
    groups: tuple[str, ...] = ()
    labels: dict[str, str] = {}
    many: bool = False  # it is a list
    listed_by: str | None = None  # it is an item of this list, whose address it has
    folder: str | None = None  # it is a file that was found in the folder with this id

    @property
    def subject(self) -> tuple[object, ...]:
        """What is fetched and read. If it changes, the source is asked for again."""
        subject = self.url, self.file, self.sku, self.variant, self.pages
        return (*subject, self.many) if self.many else subject

    @property
    def subject_id(self) -> str:
        """What a record is about, however its URL is spelt. Only records that share it are compared."""
        if self.listed_by:
            return digest(self.listed_by, self.id)  # the same in next year's price list
        return digest(self.url and canonical_url(self.url), *self.subject[1:])

    @property
    def address(self) -> str:
        return self.url or self.file or ""


def item_spec(listing: Spec, item_id: str) -> Spec:
    return Spec(
        item_id,
        listing.url,
        listing.file,
        open_url=listing.open_url,
        groups=listing.groups,
        labels=listing.labels,
        listed_by=listing.id,
    )


def amended(old: Spec, row: Spec, blank: Collection[str]) -> Spec:
    """A manifest's row, with the stored values of the columns that it lacks. `blank` are its empty cells."""
    lasting = ["groups", "sku", "variant", "pages", "many"]
    if old.address == row.address:  # these describe one page or file, not the source
        lasting += ["title", "open_url"]
    kept = {name: getattr(row, name) or getattr(old, name) for name in lasting if name not in blank}
    # Discovery's marks say how the source was last listed.
    labels = {name: text for name, text in old.labels.items() if name not in (*blank, FOUND_BY, REVIEW)}
    return replace(row, **kept, labels=labels | row.labels)
