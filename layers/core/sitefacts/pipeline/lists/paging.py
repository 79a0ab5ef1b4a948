"""Where a reading goes after each page, and whether it may count as the whole list."""

from msgspec.structs import replace

from sitefacts.domain.digests import digest
from sitefacts.domain.lists import LIST_INCOMPLETE, MAX_ITEMS, MAX_PAGES, Cursor, Gap
from sitefacts.domain.urls import canonical_url, host_of
from sitefacts.pipeline.core.items import ListedPage

_MARK_CHARS = 10
_LEAST_OF_TOTAL = 0.9  # shops count a little differently from how they list


def after_page(cursor: Cursor, page: ListedPage, *, is_file: bool) -> Cursor:
    """Its `next` is None once there is nothing more to fetch."""
    if page.count and page.keys in cursor.visited:
        # Many shops answer for a page past their last with the last one again.
        return _ended(_with_page(cursor, page), None if page.keys == cursor.visited[-1] else _loop(cursor))
    cursor = _with_page(cursor, page)
    if page.next is None or is_file or _mark(page.next) in _marks_of(page):
        return _ended(cursor, None)
    if _mark(page.next) in cursor.visited:
        return _ended(cursor, _loop(cursor))
    if host_of(page.next) not in (host_of(page.url), host_of(page.stored.url)):
        return _ended(cursor, f"Page {cursor.pages:,} leads on to another host, {host_of(page.next)}.")
    if cursor.pages >= MAX_PAGES or cursor.entries >= MAX_ITEMS:
        return _ended(cursor, f"It goes on beyond the limit of {MAX_PAGES:,} pages or {MAX_ITEMS:,} items.")
    return replace(cursor, next=page.next)


def keys_mark(source_ids: list[str]) -> str:
    return digest(sorted(source_ids))[:_MARK_CHARS]


def shortfall(pages: list[ListedPage], size: int) -> Gap | None:
    """Where the list says that it has clearly more items than its pages gave."""
    total = pages[-1].total or pages[0].total
    if total is None or size >= _LEAST_OF_TOTAL * total:
        return None
    return Gap(LIST_INCOMPLETE, f"It says that it has {total:,} items, and its pages gave {size:,}.")


def _with_page(cursor: Cursor, page: ListedPage) -> Cursor:
    visited = (*cursor.visited, *_marks_of(page), page.keys)
    return replace(
        cursor,
        is_data=cursor.is_data if cursor.pages else page.is_data,
        pages=cursor.pages + 1,
        entries=cursor.entries + page.count,
        visited=visited,
    )


def _ended(cursor: Cursor, why_early: str | None) -> Cursor:
    return replace(cursor, next=None, visited=(), gap=Gap(LIST_INCOMPLETE, why_early) if why_early else None)


def _loop(cursor: Cursor) -> str:
    return f"Its pages go round in a loop after page {cursor.pages:,}."


def _marks_of(page: ListedPage) -> list[str]:
    return [_mark(url) for url in dict.fromkeys((page.url, page.stored.url))]


def _mark(url: str) -> str:
    return digest(canonical_url(url) if "://" in url else url)[:_MARK_CHARS]
