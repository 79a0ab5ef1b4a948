"""Hybrid search over an index that another process may be writing."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from heapq import nlargest
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import tantivy
from numpy.typing import NDArray
from tantivy import Occur, Query

from sitefacts.search.access import Access
from sitefacts.search.codes import query_codes
from sitefacts.search.embedder import Vectors
from sitefacts.search.embeddings import embed_query
from sitefacts.search.index import (
    EVERYONE,
    VECTOR_FILE,
    Identity,
    IndexDamaged,
    Passage,
    count,
    find,
    label_term,
    numbers,
    open_index,
)
from sitefacts.search.languages import ENGLISH
from sitefacts.search.terms import code_share, query_stems, query_terms

_CANDIDATES = 100  # from each of keywords, vectors and codes
_VECTOR_WEIGHT = 0.68
_CODE_BONUS = 0.15
_REPEAT_WEIGHTS = (1, 0.8, 0.64)  # for a page's first hit, its second, and all later ones
_MAX_CODES = 8
_LENGTH_TOLERANCE = 0.1  # a vector has length 1, but for its rounding to bytes
_SCAN_ROWS = 1024  # converted to floats at a time, which fits the processor's cache
_PICKING_SHARE = 0.65  # of the rows; to pick out more costs as much as to scan them all

# A line of a table of contents or of a book's index: a few words, then page numbers.
_POINTER = re.compile(r"(?m)(?: … |[^\d\s], )\d{1,4}(?:[,–-] ?\d{1,4})*$")

Rows = NDArray[np.int64]


class Match(NamedTuple):
    passage: Passage
    score: float  # orders the matches of one query
    similarity: float  # from 0, for unrelated texts, to 1; comparable between queries


class IndexReader:
    def __init__(self, folder: Path) -> None:
        self.identity, self._index = open_index(folder)
        self._settings = self.identity.settings
        self._folder = folder
        self._latest: tuple[bytes, Snapshot] | None = None

    def embed(self, query: str) -> Vectors:
        vector = embed_query(self._settings, query)
        self.identity.check(len(vector))
        return vector

    def snapshot(self) -> "Snapshot":
        """The index as of its last commit."""
        try:
            commit = (self._folder / "meta.json").read_bytes()
            if self._latest is None or self._latest[0] != commit:
                self._index.reload()
                searcher = self._index.searcher()  # before the vectors, which then hold all its rows
                self._latest = (
                    commit,
                    Snapshot(self._index.schema, searcher, self._map(), self.identity),
                )
        except (OSError, ValueError) as error:
            raise IndexDamaged from error
        return self._latest[1]

    def _map(self) -> NDArray[np.void]:
        path, row_type = self._folder / VECTOR_FILE, self.identity.row_type
        rows = path.stat().st_size // row_type.itemsize
        return np.asarray(np.memmap(path, row_type, "r", shape=rows)) if rows else np.empty(0, row_type)


class Snapshot:
    def __init__(
        self,
        schema: tantivy.Schema,
        searcher: tantivy.Searcher,
        vectors: NDArray[np.void],
        identity: Identity,
    ) -> None:
        self._schema = schema
        self._searcher = searcher
        self._vectors = vectors
        self._identity = identity
        self._visible_rows = lru_cache(maxsize=32)(self._find_visible_rows)

    def search(self, query: str, vector: Vectors, access: Access, limit: int) -> list[Match]:
        """The best chunks of those that `access` may see. The query is only ever words, never syntax."""
        visible = self._visible_rows(access)
        if not len(visible):
            return []
        depth = max(_CANDIDATES, limit)
        if visible[-1] >= len(self._vectors):
            raise IndexDamaged
        closeness = self._identity.closeness(self._similarities(vector, visible))
        nearest = visible[_best(closeness[visible], depth)]
        keywords, allowed = self._keywords(query), self._allowed(access)

        strengths = self._top(depth, keywords, allowed)
        strengths |= self._top(depth, self._rows(nearest.tolist()), ranked_by=keywords)
        bonuses: defaultdict[int, float] = defaultdict(float)
        for code, bonus in _code_bonuses(query).items():
            holders = self._top(depth, _unscored(self._term("code", code)), allowed, ranked_by=keywords)
            strengths |= holders
            for row in holders:
                bonuses[row] += bonus

        strongest = max(strengths.values()) or 1
        scores = {
            row: _VECTOR_WEIGHT * float(closeness[row])
            + (1 - _VECTOR_WEIGHT) * strength / strongest
            + bonuses[row]
            for row, strength in strengths.items()
        }
        shortlist = nlargest(limit * 2 + 20, scores, key=scores.__getitem__)
        matches = [
            Match(passage, max(scores[row], 0), float(closeness[row]))
            for row, passage in self._passages(self._rows(shortlist))
        ]
        return _favour_real_pages(matches)[:limit]

    def size(self, access: Access) -> int:
        return len(self._visible_rows(access))

    def rarities(self, query: str, access: Access) -> dict[str, dict[str, float]]:
        """By language, how much each stem of the query tells, judged only by the chunks of `access`."""
        total, allowed = self.size(access), self._allowed(access)

        def rarity(stem: str) -> float:
            holders = count(self._searcher, self._term("text", stem).and_must_match(allowed))
            return math.log((total + 2) / (holders + 1))

        asked = query_stems(query, self._languages)
        return {language: {stem: rarity(stem) for stem in stems} for language, stems in asked.items()}

    def labels(self, access: Access) -> list[tuple[str, str]]:
        """The names and values that the chunks of `access` have."""
        terms = self._searcher.terms_with_prefix("label", "", self._allowed(access))
        parts = (term.partition("\n") for term, holders in terms if holders)
        return [(name, value) for name, _, value in parts]

    def passages_of(self, source_id: str, access: Access | None = None) -> list[tuple[Passage, Vectors]]:
        """A source's chunks in order, with their vectors."""
        chunks = self._term("source", source_id)
        found = self._passages(chunks.and_must_match(self._allowed(access)) if access else chunks)
        return [
            (passage, self._vectors[row]["values"] * self._vectors[row]["scale"])
            for row, passage in sorted(found, key=lambda pair: pair[1].start)
        ]

    def vectors_of(self, source_id: str) -> dict[int, np.void]:
        """A source's rows of the vector file, by the digest of the text that each was made of."""
        addresses = find(self._searcher, self._term("source", source_id))
        digests, rows = (numbers(self._searcher, field, addresses) for field in ("digest", "row"))
        return {digest: self._vectors[row] for digest, row in zip(digests, rows, strict=True)}

    def versions(self) -> dict[str, str]:
        """The version of each source's document. It reads every chunk, and raises IndexDamaged."""
        versions, rows = {}, []
        try:
            for row, passage in self._passages(Query.all_query()):
                versions[passage.source_id] = passage.version
                rows.append(row)
            for start in range(0, len(rows), _SCAN_ROWS):
                block = self._vectors[rows[start : start + _SCAN_ROWS]]
                lengths = np.linalg.norm(block["values"].astype(np.float32), axis=1) * block["scale"]
                if not np.allclose(lengths, 1, atol=_LENGTH_TOLERANCE):
                    raise IndexDamaged
        except (OSError, ValueError, IndexError) as error:
            raise IndexDamaged from error
        return versions

    def is_open_to(self, source_id: str, groups: Sequence[str]) -> bool:
        """Whether each of the groups finds the source's chunks; with none, whether everyone does."""
        chunks = self._term("source", source_id)
        terms = [f":{name}" for name in groups] or [EVERYONE]
        return all(count(self._searcher, chunks.and_must_match(self._term("group", term))) for term in terms)

    def has_labels(self, source_id: str, labels: Mapping[str, str]) -> bool:
        """Whether each of the labels finds the source's chunks."""
        if not (labels and self._identity.has_labels):
            return True
        terms = (self._term("label", label_term(*label)) for label in labels.items())
        return count(self._searcher, self._term("source", source_id).and_must_match(*terms)) > 0

    @cached_property
    def _languages(self) -> list[str]:
        if not self._identity.has_labels:
            return [ENGLISH]
        return sorted(language for language, _ in self._searcher.terms_with_prefix("language", ""))

    def _keywords(self, query: str) -> Query:
        """A chunk's own words count, and so do those around it."""
        stems = query_terms(query, self._languages)
        terms = [self._term(field, stem) for field in ("text", "context") for stem in stems]
        return Query.boolean_query([(Occur.Should, term) for term in terms])

    def _top(self, depth: int, *required: Query, ranked_by: Query | None = None) -> dict[int, float]:
        """The best matches' rows, with their BM25 scores."""
        clauses = [(Occur.Must, query) for query in required]
        clauses += [(Occur.Should, ranked_by)] if ranked_by else []
        hits = self._searcher.search(Query.boolean_query(clauses), depth, count=False).hits
        rows = numbers(self._searcher, "row", [address for _, address in hits])
        return {row: score for row, (score, _) in zip(rows, hits, strict=True)}

    def _rows(self, rows: list[int]) -> Query:
        return _unscored(Query.term_set_query(self._schema, "row", rows))

    def _allowed(self, access: Access) -> Query:
        groups = [EVERYONE, *(f":{name}" for name in access.groups)]
        clauses = [(Occur.Must, self._any_of("group", groups))]
        if access.only_sources is not None:
            clauses.append((Occur.Must, Query.term_set_query(self._schema, "source", [*access.only_sources])))
        else:
            for name, values in access.labels:
                clauses.append(
                    (Occur.Must, self._any_of("label", [label_term(name, each) for each in values]))
                )
        clauses += [(Occur.MustNot, self._term("source", source)) for source in access.hidden_sources]
        return _unscored(Query.boolean_query(clauses))

    def _any_of(self, field: str, terms: list[str]) -> Query:
        return Query.boolean_query([(Occur.Should, self._term(field, term)) for term in terms])

    def _find_visible_rows(self, access: Access) -> Rows:
        addresses = find(self._searcher, self._allowed(access))
        return np.sort(np.array(numbers(self._searcher, "row", addresses), np.int64))

    def _similarities(self, vector: Vectors, rows: Rows) -> Vectors:
        """One for each row of the file, though only those of `rows` are sure to be worked out."""
        values, products = self._vectors["values"], np.zeros(len(self._vectors), np.float32)
        are_few = len(rows) < len(values) * _PICKING_SHARE
        for start in range(0, len(rows if are_few else values), _SCAN_ROWS):
            span = slice(start, start + _SCAN_ROWS)
            block = rows[span] if are_few else span
            products[block] = values[block].astype(np.float32) @ vector
        products *= self._vectors["scale"]
        return products

    def _passages(self, query: Query) -> Iterator[tuple[int, Passage]]:
        addresses = find(self._searcher, query)
        for row, address in zip(numbers(self._searcher, "row", addresses), addresses, strict=True):
            yield row, msgspec.msgpack.decode(self._searcher.doc(address)["passage"][0], type=Passage)

    def _term(self, field: str, term: str) -> Query:
        return Query.term_query(
            self._schema, field, term, "freq" if field in ("text", "context") else "basic"
        )


def _best(scores: Vectors, most: int) -> Rows:
    return np.argpartition(-scores, most)[:most] if len(scores) > most else np.arange(len(scores))


def _unscored(query: Query) -> Query:
    return Query.const_score_query(query, 0)


def _code_bonuses(query: str) -> dict[str, float]:
    """The more of a query is codes, the more an exact match counts. For a code alone nothing outranks it."""
    codes = query_codes(query)[:_MAX_CODES]
    return {code: (_CODE_BONUS + code_share(query) ** 2) / len(codes) for code in codes}


def _favour_real_pages(matches: list[Match]) -> list[Match]:
    """Put a PDF's contents and index after what they point to, and let no one page fill the list."""
    weighed = [
        match._replace(score=match.score * (0.4 if _points_elsewhere(match.passage) else 1))
        for match in matches
    ]
    seen = Counter[tuple[str, int | None]]()
    varied = []
    for match in sorted(weighed, key=_rank):
        place = match.passage.source_id, match.passage.page
        varied.append(match._replace(score=match.score * _REPEAT_WEIGHTS[seen[place]]))
        seen[place] = min(seen[place] + 1, len(_REPEAT_WEIGHTS) - 1)
    return sorted(varied, key=_rank)


def _points_elsewhere(passage: Passage) -> bool:
    if passage.page is None:
        return False
    return len(_POINTER.findall(passage.text)) >= max(3, passage.text.count("\n") / 3)


def _rank(match: Match) -> tuple[float, str]:
    return -match.score, match.passage.chunk_id
