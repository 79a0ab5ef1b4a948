"""Which changes are the supplier's doing, and not that of a rule, a release or the operator."""

from contextlib import suppress
from functools import cached_property
from html import unescape

from sitefacts.domain.lists import LIST_REMOVED
from sitefacts.domain.records import Record, withdrawn_by
from sitefacts.pipeline.changes import ChangeLine
from sitefacts.pipeline.core.evidence import SourcePages
from sitefacts.pipeline.core.records import record_before
from sitefacts.pipeline.reporting.change_lines import Subject
from sitefacts.storage.protocols import Missing
from sitefacts.storage.store import Store, generation_name


def news_of(store: Store, dataset: str, subject: Subject) -> Subject:
    """The same, with only the lines that are news."""
    entry = subject.entry
    is_news = _Judge(store, dataset, subject).is_news
    return subject._replace(entry=entry.keeping(is_news))


class _Judge:
    def __init__(self, store: Store, dataset: str, subject: Subject) -> None:
        self._store, self._dataset = store, dataset
        self._change, self._source, self._record = subject.entry.change, subject.source, subject.record

    def is_news(self, line: ChangeLine) -> bool:
        source, origin = self._source, self._change.origin
        if origin == "correction" or source.purged or self._is_undone(line):
            return False
        if line.kind == "removed":
            return not (origin == "review" and (source.retired or source.reason == LIST_REMOVED))
        if line.field is None or self._record is None or self._before is None:
            return origin != "replay"
        return self._has_moved(line.field, self._before, self._record)

    def _is_undone(self, line: ChangeLine) -> bool:
        """Whether a correction has since taken back the value that a decision let pass."""
        change = self._change
        if change.origin == "fetch":
            return False
        name = generation_name(change.generation)
        for row in self._store.observations(self._dataset, change.source_id).scan(after=name):
            if withdrawn_by(row.value.withdrawn or {}, name):
                left = row.value.record_after(self._record) if self._record else None
                return left is None or (line.field is not None and left.data.get(line.field) != line.new)
        return False

    def _has_moved(self, field: str, old: Record, new: Record) -> bool:
        """A move that was held is news once a reviewer or a rule lets it pass, so the pages decide."""
        origin, was, now = self._change.origin, old.provenance, new.provenance
        if origin == "fetch" and was.extractor_version == now.extractor_version:
            return True
        if was.content_hash == now.content_hash and old.beside == new.beside:
            return False
        # Both the page and the way of reading it differ.
        lost, gained = (self._counts(record, field) for record in (old, new))
        if origin == "replay":
            return any(before > after for before, after in lost) and all(
                before < after for before, after in gained
            )
        stated = [*lost, *gained]
        return not stated or any(before != after for before, after in stated)

    def _counts(self, record: Record, field: str) -> list[tuple[int, int]]:
        """How often each quote for the value stands in the old page and in the new, if in either."""
        quotes = {" ".join(each.get("quote", "").split()) for each in record.evidence.get(field, ())}
        if not quotes or self._texts is None:
            return []
        counts = [(self._texts[0].count(quote), self._texts[1].count(quote)) for quote in quotes if quote]
        return list(filter(any, counts))

    @cached_property
    def _before(self) -> Record | None:
        return record_before(self._store, self._dataset, self._change.source_id, self._change.generation)

    @cached_property
    def _texts(self) -> list[str] | None:
        assert self._before is not None
        assert self._record is not None
        spec = self._source.spec
        pages = SourcePages(self._store, self._dataset, spec.listed_by or spec.id)
        with suppress(Missing):
            made = [record.provenance for record in (self._before, self._record)]
            bodies = [pages.read(each.requested_url, each.content_hash) for each in made]
            return [" ".join(unescape(body.decode(errors="replace")).split()) for body in bodies]
        return None
