"""A dataset as the members of some groups see it, for reading only."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from sitefacts.api import arguments
from sitefacts.api.arguments import Names
from sitefacts.api.changes import checked_filter
from sitefacts.api.dataset import Dataset
from sitefacts.pipeline.core.records import Json
from sitefacts.pipeline.core.time_input import read_time
from sitefacts.pipeline.reporting.change_lines import TEXT
from sitefacts.pipeline.reporting.visible import Reach as Reach
from sitefacts.pipeline.reporting.visible import Visible
from sitefacts.pipeline.search.access import Where, checked_access
from sitefacts.pipeline.search.label_notes import by_label, label_notes
from sitefacts.storage.read_only import read_only
from sitefacts.storage.store import could_name_a_row
from sitefacts.values.lexicon import folded, squash

if TYPE_CHECKING:
    from sitefacts.api.results import Hit

__all__ = ["View", "Where"]


class View:
    """A source that the groups may not see is, in every result and error, one that does not exist."""

    def __init__(self, dataset: Dataset, groups: Iterable[str] | None = None) -> None:
        self.name = dataset.name
        self._groups = checked_access(groups).groups
        self._store = read_only(dataset.deployment.open_unchanged())
        self._store.check_usable()
        self._store.dataset(self.name)

    def search(self, query: str, *, limit: int = 10, where: Where | None = None) -> list[Hit]:
        from sitefacts.pipeline.search.queries import search

        return search(self._store, self.name, query, limit=limit, groups=self._groups, where=where)

    def search_notes(self, where: Where | None) -> list[str]:
        """A sentence for each label or value that no document has."""
        from sitefacts.pipeline.search.labels import where_notes

        return where_notes(self._store, self.name, where, self._groups)

    def passages(self, source_id: str) -> list[Hit]:
        """All of a document, in order."""
        self._visible().source(source_id)
        from sitefacts.pipeline.search.queries import passages

        return passages(self._store, self.name, source_id, groups=self._groups)

    def records(
        self,
        words: str = "",
        *,
        where: Where | None = None,
        hosts: Names = (),
        after: str = "",
        reach: Reach | None = None,
    ) -> Iterator[Json]:
        """By id, those whose id, address, title or values hold each of the words. Not removed ones."""
        if after and not could_name_a_row(after):
            raise arguments.wrong("after", "a source's id", after)
        wanted = [squash(folded(word)) for word in words.split()]
        for record in self._visible(where).records(checked_filter((), 0, hosts, None, ()), after, reach):
            if not wanted or _has_words(record, wanted):
                yield record

    def record_notes(self, where: Where | None, reach: Reach | None = None) -> list[str]:
        """A sentence for each label or value that no source has. None if some are beyond reach."""
        wanted = checked_access(self._groups, where).labels
        rows = self._visible().sources(reach=reach) if wanted else ()
        known = by_label(label for row in rows for label in row.value.spec.labels.items())
        return [] if reach and reach.stopped_at else label_notes(wanted, known)

    def explain(self, source_id: str) -> Json:
        """Without what waits for review, and without the attempts, whose details can name other sources."""
        from sitefacts.pipeline.reporting.explain import explain

        source = self._visible().source(source_id)
        account = explain(self._store, self.name, source_id)
        del account["held"], account["attempts"]
        return account | {"in_review": source.in_review}

    def changes(
        self,
        since: str | None = None,
        *,
        source_id: str | None = None,
        fields: Names = (),
        kinds: Names = (),
        min_change: float = 0,
        hosts: Names = (),
        where: Where | None = None,
        before: str | None = None,
    ) -> Iterator[Json]:
        """Newest first, back to a time. `before` is the `change_id` of a line that the same filter gave."""
        visible, wanted = self._visible(where), checked_filter(fields, min_change, hosts, None, kinds)
        if source_id is not None:
            visible.source(source_id)
        return visible.changes(wanted, source_id, read_time(since) if since else 0, before)

    def _visible(self, where: Where | None = None) -> Visible:
        return Visible(self._store, self.name, checked_access(self._groups, where))


def _has_words(record: Json, words: list[str]) -> bool:
    """Spaces and punctuation within a value do not count, so that v22 finds V-22."""
    title = record["provenance"] and record["provenance"]["title"]
    values = [value for field, value in (record["data"] or {}).items() if field != TEXT]
    text = " ".join(squash(folded(each)) for each in _texts([record["id"], record["url"], title, values]))
    return all(word in text for word in words)


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
    elif value is not None:
        yield str(value)
