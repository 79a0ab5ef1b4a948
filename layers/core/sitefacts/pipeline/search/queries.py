"""Search and ask. The index proposes; the table decides who may see a hit, and whether it is fresh."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from sitefacts.domain.clock import timestamp
from sitefacts.domain.errors import BadInput, needs_extra
from sitefacts.domain.sources import Source
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.search.access import Where, checked_access, group_rules, may_find
from sitefacts.pipeline.search.index_state import indexed_document
from sitefacts.pipeline.search.readers import published_reader
from sitefacts.search.access import Access
from sitefacts.search.answers import Answer, Method, answer_with_model, closest_passages, unknown
from sitefacts.search.citations import Hit
from sitefacts.settings.rules import ModelSettings
from sitefacts.storage.store import Store

with needs_extra("search"):
    from sitefacts.search.embedder import Vectors
    from sitefacts.search.index import Passage
    from sitefacts.search.index_reader import IndexReader, Match, Snapshot
    from sitefacts.search.relevance import Question, best_sentences, why_unknown

MAX_QUERY_LENGTH = 2000
MAX_LIMIT = 1000

_PASSAGES_FOR_AN_ANSWER = 8
_MODEL_SECONDS = 60
_RANKINGS = 8  # each further one leaves out the sources that the table has hidden from the last


class _Found(NamedTuple):
    hits: list[Hit]
    matches: list[Match]
    access: Access


def search(
    store: Store,
    dataset: str,
    query: str,
    *,
    limit: int = 10,
    groups: Iterable[str] | None = None,
    where: Where | None = None,
) -> list[Hit]:
    """The best passages that a member of `groups` may see. With no group, only the unrestricted ones."""
    query, access = _checked_query(query), checked_access(groups, where)
    if not isinstance(limit, int) or not 1 <= limit <= MAX_LIMIT:
        raise BadInput(f"The limit must be a whole number from 1 to {MAX_LIMIT}.")
    reader = published_reader(store, dataset)
    if reader is None:
        return []
    access = _narrowed(store, dataset, reader, access)
    return _find(store, dataset, reader.snapshot(), query, reader.embed(query), access, limit).hits


def ask(
    store: Store,
    dataset: str,
    question: str,
    *,
    groups: Iterable[str] | None = None,
    where: Where | None = None,
    secret: Callable[[str], str | None] = os.environ.get,
    model: ModelSettings | Literal["saved"] | None = "saved",
) -> Answer:
    """Claims that cite passages which the caller may see, each with a quote found there; or "unknown"."""
    question, access = _checked_query(question), checked_access(groups, where)
    reader = published_reader(store, dataset)
    if model == "saved":
        model = saved_settings(store, dataset).model
    method: Method = "model" if model else "sentences"
    if reader is None:
        return unknown(question, "nothing_found", method)
    asked, (hits, matches, _), reason = _weigh(store, dataset, reader, question, access)
    if reason:
        return unknown(question, reason, method)
    if model is None:
        return closest_passages(question, best_sentences(asked, matches, reader.identity), hits)
    from sitefacts.providers.model import MODEL_KEY, ask_model

    chat = partial(ask_model, model, api_key=secret(MODEL_KEY), timeout=_MODEL_SECONDS)
    return answer_with_model(question, hits, chat)


def why_unanswered(
    store: Store, dataset: str, question: str, *, groups: Iterable[str] | None, where: Where | None
) -> str | None:
    """The reason for which `ask` would say "unknown" before it came to a model or to single sentences."""
    question, access = _checked_query(question), checked_access(groups, where)
    reader = published_reader(store, dataset)
    return "nothing_found" if reader is None else _weigh(store, dataset, reader, question, access)[2]


def _weigh(
    store: Store, dataset: str, reader: IndexReader, question: str, access: Access
) -> tuple[Question, _Found, str | None]:
    """The passages for an answer, and the reason to give none, if there is one."""
    access = _narrowed(store, dataset, reader, access)
    snapshot, vector = reader.snapshot(), reader.embed(question)
    found = _find(store, dataset, snapshot, question, vector, access, _PASSAGES_FOR_AN_ANSWER)
    asked = Question(question, vector, snapshot.rarities(question, found.access))
    return asked, found, why_unknown(asked, found.matches, snapshot.size(found.access))


def passages(store: Store, dataset: str, source_id: str, *, groups: Iterable[str] | None = None) -> list[Hit]:
    """A document's chunks in order. Empty if the caller may not find it."""
    reader, source = published_reader(store, dataset), store.sources(dataset).value(source_id)
    access = checked_access(groups)
    if reader is None or source is None or not may_find(source, access):
        return []
    address = addresses_of(store, dataset, {source_id: source})[source_id]
    found = reader.snapshot().passages_of(source_id, access)
    return [_hit(passage, source, address, 0) for passage, _ in found]


def chunks(store: Store, dataset: str, *, vectors: bool = False) -> Iterator[dict[str, Any]]:
    """Every chunk, by source and position, for another vector store, which must honour `groups` itself."""
    reader = published_reader(store, dataset)
    return iter(()) if reader is None else _chunks(store, dataset, reader, vectors)


def _chunks(store: Store, dataset: str, reader: IndexReader, vectors: bool) -> Iterator[dict[str, Any]]:
    snapshot, model = reader.snapshot(), reader.identity.settings.model
    for row in store.sources(dataset).scan():
        source, groups = row.value, exported_groups(row.value)
        if not indexed_document(source) or groups is None:
            continue
        address = addresses_of(store, dataset, {row.name: source})[row.name]
        for passage, vector in snapshot.passages_of(row.name):
            chunk = _hit(passage, source, address, 0).model_dump(exclude={"score"})
            chunk["groups"] = groups
            yield chunk | (
                {"model": model, "vector": vector.astype(float).round(5).tolist()} if vectors else {}
            )


def exported_groups(source: Source) -> list[str] | None:
    """Who may see its text. None if no one list could say so."""
    rules = group_rules(source)
    return ([name for name in rules[0] if name in rules[-1]] or None) if rules else []


def _find(
    store: Store, dataset: str, snapshot: Snapshot, query: str, vector: Vectors, access: Access, limit: int
) -> _Found:
    for _ in range(_RANKINGS):
        matches = snapshot.search(query, vector, access, limit)
        named = {match.passage.source_id for match in matches}
        rows = store.sources(dataset).get_many(list(named))
        sources = {name: row.value for name, row in rows.items() if may_find(row.value, access)}
        if len(sources) == len(named):
            break
        access = access._replace(hidden_sources=access.hidden_sources | (named - sources.keys()))
    matches = [match for match in matches if match.passage.source_id in sources]
    addresses = addresses_of(store, dataset, sources)
    hits = [
        _hit(passage, sources[passage.source_id], addresses[passage.source_id], score)
        for passage, score, _ in matches
    ]
    return _Found(hits, matches, access)


def _narrowed(store: Store, dataset: str, reader: IndexReader, access: Access) -> Access:
    """Until an index of the first format has been rebuilt, the table says which sources have the labels."""
    if reader.identity.has_labels or not access.labels:
        return access
    wanted = (row.name for row in store.sources(dataset).scan() if access.wants(row.value.spec.labels))
    return access._replace(only_sources=frozenset(wanted))


def addresses_of(store: Store, dataset: str, sources: dict[str, Source]) -> dict[str, str]:
    """Where each source's text came from, which is not its URL while a new URL is failing."""
    records = store.records(dataset).get_many(
        [name for name, each in sources.items() if not each.spec.open_url]
    )
    return {
        name: source.spec.open_url
        or (records[name].value.provenance.requested_url if name in records else source.spec.address)
        for name, source in sources.items()
    }


def link_to(address: str) -> str:
    return Path(address).as_uri() if Path(address).is_absolute() else address


def _hit(passage: Passage, source: Source, address: str, score: float) -> Hit:
    assert source.accepted is not None
    current = passage.version == source.accepted.document
    url = link_to(address)
    return Hit(
        chunk_id=passage.chunk_id,
        source_id=passage.source_id,
        url=url if passage.page is None else f"{url.partition('#')[0]}#page={passage.page}",
        title=passage.title,
        heading=" > ".join(passage.headings),
        page=passage.page,
        retrieved_at=timestamp(source.accepted.retrieved_at) if current else passage.retrieved_at,
        stale=source.status != "fresh" or not current,
        text=passage.text,
        start=passage.start,
        end=passage.end,
        score=round(score, 4),
    )


def _checked_query(query: str) -> str:
    if not isinstance(query, str) or not query.strip():
        raise BadInput("Give some words to look for.")
    if len(query) > MAX_QUERY_LENGTH:
        raise BadInput(f"A query may have at most {MAX_QUERY_LENGTH:,} characters.")
    return query.encode(errors="replace").decode().strip()
