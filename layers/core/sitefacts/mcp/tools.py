"""The tools. Their docstrings and their arguments' descriptions are what an agent reads."""

from typing import Annotated, Literal

from pydantic import Field

from sitefacts.api import BadInput, Json
from sitefacts.api.view import Reach, View
from sitefacts.mcp import results
from sitefacts.mcp.sizes import first_page, fitted

_SourceId = Annotated[str, Field(description="The source_id of an earlier result.")]
_Host = Annotated[str | None, Field(description="Only this site and its subdomains, such as shop.example.")]
_Cursor = Annotated[
    str | None, Field(description="The next_cursor of the last call, whose other arguments must be repeated.")
]
_Limit = Annotated[int, Field(ge=1, le=50, description="The most results to give.")]
_SOURCES_A_CALL = 10_000
_NOT_ALL_SEARCHED = (
    "Not every source has been searched yet. Call again with next_cursor to search the next ones."
)

_Where = Annotated[
    dict[str, str | list[str]] | None,
    Field(
        description='Only sources with these labels, such as {"supplier": "acme", "year": ["2026", "2027"]}. '
        "A source needs each label, with one of its values. For an unknown label or value, the result's "
        "notes name those that exist."
    ),
]


class Tools:
    def __init__(self, view: View) -> None:
        self._view = view

    def search(
        self,
        query: Annotated[str, Field(description="A question, a few words or an exact code. No syntax.")],
        where: _Where = None,
        limit: _Limit = 5,
    ) -> Json:
        """Search the text of documents and web pages, by meaning and by exact words or part numbers.

        Gives the closest passages, best first, even if none of them answers: judge them by their text. Use
        read_passage for what stands around one, and find_records for prices and other fields.
        """
        hits = self._view.search(query, limit=limit, where=where)
        page, is_cut = first_page(map(results.hit_result, hits), limit)
        notes = self._view.search_notes(where)
        if is_cut:
            notes.append(f"Only {len(page)} passages fit into one result. Narrow the query to see others.")
        return _listed("hits", page, notes=notes)

    def read_passage(
        self,
        source_id: _SourceId,
        chunk_id: Annotated[
            str | None, Field(description="The passage to read around. Without it, the document's start.")
        ] = None,
        context: Annotated[int, Field(ge=0, le=10, description="How many passages on each side.")] = 2,
    ) -> Json:
        """Read a passage with those before and after it, in the document's order, as Markdown.

        To read on, call it again with the result's previous_chunk_id or next_chunk_id.
        """
        passages = self._view.passages(source_id)
        ids = [passage.chunk_id for passage in passages]
        if not ids:
            raise BadInput("This source has no text in the search index. Try explain_value.")
        if chunk_id is not None and chunk_id not in ids:
            raise BadInput("The source has no such passage. It may have changed: search again.")
        at = 0 if chunk_id is None else ids.index(chunk_id)
        nearby = range(max(at - context, 0), min(at + context + 1, len(ids)))
        nearest = sorted(nearby, key=lambda number: abs(number - at))
        page, _ = first_page((results.passage_result(passages[number]) for number in nearest), len(nearest))
        shown = dict(zip(nearest, page, strict=False))
        first, last = min(shown), max(shown)
        around = {
            "previous_chunk_id": ids[first - 1] if first else None,
            "next_chunk_id": ids[last + 1] if last + 1 < len(ids) else None,
        }
        about = fitted(results.source_of_passage(passages[at]) | around)
        return about | {"passages": [shown[number] for number in sorted(shown)]}

    def find_records(
        self,
        query: Annotated[
            str,
            Field(
                max_length=500,
                description="Words that must all be in the record, such as part of a name, a brand, a SKU or "
                "a URL. Case, accents and punctuation are ignored. Empty gives every record.",
            ),
        ] = "",
        where: _Where = None,
        host: _Host = None,
        limit: _Limit = 10,
        cursor: _Cursor = None,
    ) -> Json:
        """Find records: the checked fields of products or other pages, such as name, price and stock.

        They come in order of source_id, not ranked. A field that is left out is unknown, and a source with
        the status "missing" has no record. Compare two prices only if their currency, tax, unit and
        price_quantity agree.
        """
        reach = Reach(_SOURCES_A_CALL)
        records = self._view.records(query, where=where, hosts=host or (), after=cursor or "", reach=reach)
        page, has_more = first_page(map(results.record_result, records), limit)
        notes = self._view.record_notes(where, Reach(_SOURCES_A_CALL))
        if reach.stopped_at and not has_more:
            notes.append(_NOT_ALL_SEARCHED)
        next_cursor = page[-1]["source_id"] if has_more else reach.stopped_at
        return _listed("records", page, next_cursor=next_cursor, notes=notes)

    def explain_value(
        self,
        source_id: _SourceId,
        field: Annotated[str | None, Field(description="Such as price. Without it, every field.")] = None,
    ) -> Json:
        """Show why a record has a value: the page's own words for it, and where they stand.

        Each is checked again against the stored page (found_on_stored_page). If the record is stale, reason
        says why; in_review means that a newer, doubtful reading waits for a person.
        """
        return fitted(results.explanation_result(self._view.explain(source_id), field))

    def list_changes(
        self,
        since: Annotated[
            str | None, Field(description="A date or a time in ISO 8601, such as 2027-01-31.")
        ] = None,
        source_id: Annotated[str | None, Field(description="Only this source's changes.")] = None,
        field: Annotated[str | None, Field(description="Only this field's changes, such as price.")] = None,
        kind: Annotated[
            Literal["changed", "added", "removed", "restored"] | None, Field(description="Only this kind.")
        ] = None,
        min_change: Annotated[
            float, Field(ge=0, description="Leave out smaller moves of an amount: 0.05 is five per cent.")
        ] = 0,
        where: _Where = None,
        host: _Host = None,
        limit: _Limit = 20,
        cursor: _Cursor = None,
    ) -> Json:
        """List what has changed, newest first: values, documents' passages, and additions and removals.

        `at` is when a change was seen, and `stale` is of its source now. A change that is not comparable,
        such as from a price with tax to one without, is no rise or fall.
        """
        lines = self._view.changes(
            since,
            source_id=source_id,
            fields=field or (),
            kinds=kind or ("changed" if field else ()),
            min_change=min_change,
            hosts=host or (),
            where=where,
            before=cursor or None,
        )
        page, has_more = first_page(map(results.change_result, lines), limit)
        notes = self._view.record_notes(where)
        return _listed("changes", page, next_cursor=has_more and page[-1]["change_id"], notes=notes)


def _listed(name: str, page: list[Json], **others: object) -> Json:
    return {name: page} | {key: value for key, value in others.items() if value}
