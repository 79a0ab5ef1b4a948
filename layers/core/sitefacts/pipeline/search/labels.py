"""The labels that can narrow a search. A caller learns only those of the sources that they may find."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches

from sitefacts.domain.sources import Source
from sitefacts.pipeline.search.access import Where, checked_access, may_find
from sitefacts.pipeline.search.index_state import published_indexes
from sitefacts.pipeline.search.readers import published_reader
from sitefacts.search.access import Access
from sitefacts.storage.store import Store

_MOST_NAMED = 10
_LONGEST_SHOWN = 80


def search_labels(store: Store, dataset: str, groups: Iterable[str] | None = None) -> dict[str, list[str]]:
    """Each label with its values, in order."""
    values = defaultdict(set)
    for name, value in _labels(store, dataset, checked_access(groups)):
        values[name].add(value)
    return {name: sorted(values[name]) for name in sorted(values)}


def where_notes(
    store: Store, dataset: str, where: Where | None, groups: Iterable[str] | None = None
) -> list[str]:
    """A sentence for each label or value of `where` that no source has, with those that there are."""
    access = checked_access(groups, where)
    known = search_labels(store, dataset, access.groups) if access.labels else {}
    notes = []
    for name, values in access.labels:
        if name not in known:
            advice = _advice("labels", name, known) if known else "A manifest's own columns become labels."
            notes.append(f"No source that you may search has the label {_shown(name)}. {advice}")
            continue
        notes += [
            f"No source that you may search has {_shown(value)} as its {_shown(name)}. "
            + _advice("values", value, known[name])
            for value in sorted(values.difference(known[name]))[:_MOST_NAMED]
        ]
    return notes[:_MOST_NAMED]


def _labels(store: Store, dataset: str, access: Access) -> Iterator[tuple[str, str]]:
    """From the index, so that few rows are read, but from the table wherever the index may lag behind it."""
    reader, published = published_reader(store, dataset), published_indexes(store).value(dataset)
    if reader is None or published is None:
        return
    sources: Iterable[Source]
    if reader.identity.has_labels and published.serving == published.latest:
        marked = [row.name for row in store.index_outbox(dataset).scan()]
        yield from reader.snapshot().labels(access._replace(hidden_sources=frozenset(marked)))
        sources = (row.value for row in store.sources(dataset).get_many(marked).values())
    else:
        sources = (row.value for row in store.sources(dataset).scan())
    for source in sources:
        if may_find(source, access):
            yield from source.spec.labels.items()


def _advice(kind: str, given: str, known: Collection[str]) -> str:
    by_folded = {each[:_LONGEST_SHOWN].casefold(): each for each in known}
    if close := get_close_matches(given[:_LONGEST_SHOWN].casefold(), by_folded, n=1, cutoff=0.75):
        return f"Did you mean {_shown(by_folded[close[0]])}?"
    more = f" and {len(known) - _MOST_NAMED:,} more" if len(known) > _MOST_NAMED else ""
    return f"The {kind} are {', '.join(map(_shown, list(known)[:_MOST_NAMED]))}{more}."


def _shown(text: str) -> str:
    return repr(text[:_LONGEST_SHOWN])
