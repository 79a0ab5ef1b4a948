"""A digest as plain text, for chat and e-mail."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from sitefacts.domain.sources import FILES
from sitefacts.pipeline.core.records import Json
from sitefacts.pipeline.reporting.change_words import spelled_change, spelled_passages

_NAME_WIDTH = 80
_PASSAGE_WIDTH = 200
_PASSAGE_LINES = 6
_LONGEST_LINK = 300
_FOOTER_ROOM = 100
_HEADINGS = {"changed": "Changed", "added": "New", "restored": "Back", "removed": "Removed"}
# What chat services act on even in plain text: a mention, and a link under other words.
_LIVE = re.compile(r"(?<!\w)@|@(?=everyone|here|channel|all\b)|\](?=\()|<(?=users/)")
_ZERO_WIDTH_SPACE = "\u200b"


class _Entry(NamedTuple):
    heading: str
    text: str
    told: int = 1  # how many lines or problems


def title(message: Json) -> str:
    """It holds no text of a page."""
    if message.get("test"):
        return f"sitefacts {message['dataset']}: a test message"
    kinds = Counter(kind for _, kind in {(line["id"], line["kind"]) for line in message["changes"]})
    counts = {heading.lower(): kinds[kind] for kind, heading in _HEADINGS.items()}
    if message["changes_omitted"]:
        counts = {"changes": len(message["changes"]) + message["changes_omitted"]}
    problems = len(message["problems"]) + message["problems_omitted"]
    counts["problem" if problems == 1 else "problems"] = problems
    return f"sitefacts {message['dataset']}: " + ", ".join(f"{n:,} {word}" for word, n in counts.items() if n)


def body(message: Json, limit: int) -> str:
    """Problems first, then the largest moves. What does not fit in `limit` characters is counted."""
    if message.get("test"):
        return "This alert works. Its messages will arrive here."
    problems = [_Entry("Needs attention", f"• {_text(each['detail'], 200)}") for each in message["problems"]]
    sections = [problems, *(list(_entries(message["changes"], kind)) for kind in _HEADINGS)]
    shown = _fitting(sections, limit - _FOOTER_ROOM)
    parts = ["\n".join([each[0].heading, *(entry.text for entry in each)]) for each in shown if each]
    total = sum(len(message[name]) + message[f"{name}_omitted"] for name in ("changes", "problems"))
    if left := total - sum(entry.told for each in shown for entry in each):
        parts.append(f"…and {left:,} more. See sitefacts changes.")
    return "\n\n".join([*parts, f"Run {message['run']}, message {message['id']}"])


def _fitting(sections: list[list[_Entry]], room: int) -> list[list[_Entry]]:
    """The sections take turns, so that a thousand new prices do not hide one removal."""
    shown: list[list[_Entry]] = [[] for _ in sections]
    for place in range(max(map(len, sections))):
        for section, kept in zip(sections, shown, strict=True):
            if len(kept) == place < len(section):
                entry = section[place]
                size = len(entry.text) + 1 + (0 if kept else len(entry.heading) + 2)
                if size <= room:
                    kept.append(entry)
                    room -= size
    return shown


def _entries(lines: list[Json], kind: str) -> Iterator[_Entry]:
    by_source: dict[str, list[Json]] = {}
    for line in lines:
        if line["kind"] == kind:
            by_source.setdefault(line["id"], []).append(line)
    for own in sorted(
        by_source.values(), key=lambda own: -max(abs(each["relative_change"] or 0) for each in own)
    ):
        last = own[-1]
        supplier = last["labels"].get("supplier") or (last["id"] if last["host"] == FILES else last["host"])
        details = [text for line in own for text in _details(line)]
        heading = f"• {_text(last['name'] or last['id'], _NAME_WIDTH)} ({_text(supplier, _NAME_WIDTH)})"
        yield _Entry(_HEADINGS[kind], "\n   ".join([heading, *details, *_link(last["url"])]), len(own))


def _details(line: Json) -> Iterator[str]:
    if (told := spelled_change(line)) != line["kind"]:
        yield _text(told.replace(" -> ", " → "), 2 * _PASSAGE_WIDTH)
    for text in spelled_passages(line)[:_PASSAGE_LINES]:
        yield _text(text, _PASSAGE_WIDTH)


def _link(url: str | None) -> list[str]:
    if not url or not url.lower().startswith(("http://", "https://")) or len(url) > _LONGEST_LINK:
        return []
    return [quote(url, safe="%/:?&=#+,;", errors="replace")]


def _text(text: str, width: int) -> str:
    """One line, with nothing in it that a service would act on. Apprise escapes each service's markup."""
    line = " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())
    line = line if len(line) <= width else f"{line[: width - 1]}…"
    return _LIVE.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", line)
