"""What reviewers have answered about each source, so that the same doubt is not put to them twice."""

from itertools import takewhile

import msgspec

from sitefacts.domain.comparison import identity_of, is_same_product
from sitefacts.domain.digests import digest
from sitefacts.domain.records import STAMPS, Data, Held, Record
from sitefacts.domain.sources import Source
from sitefacts.storage.layout import Partition
from sitefacts.storage.protocols import Write
from sitefacts.storage.rows import Rows
from sitefacts.storage.store import Store

_KEPT = 4  # for each source: a page may alternate between a few states


class WrongProduct(msgspec.Struct, frozen=True):
    """A product that a source does not stand for."""

    subject: str
    identity: Data


class Ruling(msgspec.Struct, frozen=True, omit_defaults=True):
    doubt: str
    accepted: bool
    values: Data = {}  # those that the reviewer chose
    grounds: str = ""  # a digest of the evidence for the values that were typed, not offered
    extractor: str = ""  # the version that raised the doubt, which says under which rules
    data: str = ""  # a digest of all that was accepted
    decision: str = ""
    reopened_by: str | None = None  # it is set aside, unless that decision is undone
    wrong_product: WrongProduct | None = None


def rulings(store: Store, dataset: str) -> Rows[list[Ruling]]:
    """By source id, newest first."""
    return store.rows(Partition.RULINGS, list[Ruling], dataset)


def doubt_of(held: Held) -> str:
    """Names the question, whatever else changes on the page: which values are offered, and by whom."""
    offers = {
        field: [(rival["value"], methods_of(rival)) for rival in rivals]
        for field, rivals in held.candidates.items()
    }
    # Where values are not what is in doubt, only the sentence tells one question from another.
    detail = None if offers and all(offers.values()) else held.detail
    return digest(held.best.subject, held.reason, offers, detail)


def values_digest(record: Record) -> str:
    """Names all that a page states, whenever it is read."""
    return digest({field: value for field, value in record.data.items() if field not in STAMPS})


def absence_of(source: Source) -> str:
    """Names one unbroken series of 404s."""
    return digest(source.spec.subject, source.gone_since)


def methods_of(candidate: Data) -> list[str]:
    return [each["method"] for each in candidate["evidence"]]


def rulings_on(store: Store, dataset: str, source_id: str) -> list[Ruling]:
    """Those in force, newest first."""
    return in_force(rulings(store, dataset).value(source_id) or [])


def in_force(given: list[Ruling]) -> list[Ruling]:
    return [each for each in given if each.reopened_by is None]


def answer_to(held: Held, given: list[Ruling]) -> Ruling | None:
    doubt = doubt_of(held)
    return next((each for each in given if each.doubt == doubt), None)


def as_wrong_product(record: Record) -> WrongProduct | None:
    return WrongProduct(record.subject, identity_of(record)) if record.kind != "text" else None


def is_wrong_product(record: Record, given: list[Ruling]) -> bool:
    """Whether a reviewer has said so, and has accepted nothing since."""
    rejections = takewhile(lambda each: not each.accepted, given)
    return record.kind != "text" and any(
        wrong.subject == record.subject and is_same_product(wrong.identity, identity_of(record))
        for each in rejections
        if (wrong := each.wrong_product)
    )


def is_kept(store: Store, dataset: str, source: Source) -> bool:
    """Whether a reviewer has refused to remove this source, and its page has not come back since."""
    return any(each.doubt == absence_of(source) for each in rulings_on(store, dataset, source.spec.id))


def with_ruling(store: Store, dataset: str, source_id: str, ruling: Ruling) -> Write:
    """An earlier answer to the same doubt stays behind it, and holds again if this one is undone."""
    earlier = rulings(store, dataset).value(source_id) or []
    return rulings_write(store, dataset, source_id, [ruling, *earlier][:_KEPT])


def rulings_write(store: Store, dataset: str, source_id: str, given: list[Ruling]) -> Write:
    """A write for a decision's commit, whose condition on the source guards this row too."""
    rows = rulings(store, dataset)
    return rows.put(source_id, given) if given else rows.delete(source_id)
