"""What the API gives, as an agent needs it. Each result has its source, its date and whether it is stale."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from sitefacts.api import BadInput, Json
from sitefacts.api.changes import spelled_change

if TYPE_CHECKING:
    from sitefacts.api.results import Hit

_MOST_QUOTES = 3  # for one field
_OF_THE_SOURCE = {"source_id", "title", "retrieved_at", "stale"}


def hit_result(hit: Hit) -> Json:
    """The order says all that the score does, and offsets are of no use without the document."""
    return hit.model_dump(exclude={"score", "start", "end"})


def source_of_passage(hit: Hit) -> Json:
    return hit.model_dump(include=_OF_THE_SOURCE) | {"url": hit.url}


def passage_result(hit: Hit) -> Json:
    return {key: value for key, value in hit_result(hit).items() if key not in _OF_THE_SOURCE | {"url"}}


def record_result(record: Json) -> Json:
    return _standing(record) | {
        "labels": record["labels"],
        "data": record["data"],
        "last_known_price": record["last_known_price"],
    }


def explanation_result(account: Json, field: str | None) -> Json:
    data, audit = account["data"] or {}, account["audit"]
    if field is not None and data and field.partition(".")[0] not in data:
        raise BadInput(f"The record has no field {field!r:.80}. Its fields are: {', '.join(data):.2000}.")
    names = [name for name in data if data[name] is not None] if field is None else [field.partition(".")[0]]
    return _standing(account) | {
        "last_attempt_at": account["last_attempt_at"],
        "in_review": account["in_review"],
        "evidence_check": account["quality"] and account["quality"]["evidence_check"],
        "page_intact": audit and audit["page_intact"],
        "fields": [_explained(name, account) for name in names if data],
        "last_known_price": account["last_known_price"],
    }


def change_result(line: Json) -> Json:
    told = ("change_id", "name", "url", "at", "kind", "field", "old", "new", "relative_change", "comparable")
    return (
        {"source_id": line["id"]}
        | {key: line[key] for key in told}
        | {
            "summary": spelled_change(line),
            "stale": line["status"] != "fresh",
            "passages": line.get("passages"),
            "passages_omitted": line.get("passages_omitted") or None,
        }
    )


def _standing(record: Json) -> Json:
    provenance = record["provenance"] or {}
    return {
        "source_id": record["id"],
        "listed_by": record.get("listed_by"),
        "url": record["url"],
        "retrieved_at": provenance.get("retrieved_at") or (record.get("list") or {}).get("retrieved_at"),
        "changed_at": provenance.get("changed_at"),
        "stale": record["status"] != "fresh",
        "status": record["status"],
        "reason": record["reason"],
    }


def _explained(name: str, account: Json) -> Json:
    """The evidence of an object or a list stands under the paths of its parts."""
    paths = [path for path in account["evidence"] if re.split(r"[.\[]", path)[0] == name or path == name]
    found = account["audit"]["evidence_found"]
    return {
        "field": name,
        "value": account["data"][name],
        "evidence": [each for path in paths for each in account["evidence"][path][:_MOST_QUOTES]],
        "found_on_stored_page": all(found.get(path) for path in paths) if paths else None,
    }
