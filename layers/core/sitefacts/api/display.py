"""Pure functions and words for showing what the API gives."""

from typing import Any

from sitefacts.documents.markdown import plain_text
from sitefacts.domain.comparison import AMOUNTS, BASIS, differences, spelled_basis
from sitefacts.domain.lists import LIST_QUESTIONS
from sitefacts.domain.records import INFERRED
from sitefacts.domain.sources import ACCEPTED, REMOVAL_WAVE
from sitefacts.domain.wording import counted
from sitefacts.pipeline.changes import relative_change
from sitefacts.pipeline.core.decision_log import spelled
from sitefacts.pipeline.core.json_lines import json_line

__all__ = [
    "ACCEPTED",
    "AMOUNTS",
    "BASIS",
    "COUNTS_BEHIND",
    "INFERRED",
    "LIST_QUESTIONS",
    "REMOVAL_WAVE",
    "WHY_UNKNOWN",
    "counted",
    "differences",
    "json_line",
    "plain_text",
    "relative_change",
    "spelled",
    "spelled_attempt",
    "spelled_basis",
    "spelled_outcomes",
]

COUNTS_BEHIND = "The counts leave out the latest work, which is still being counted."

# By the `reason` of an answer.
WHY_UNKNOWN = {
    "nothing_found": "there is no passage that you may see",
    "weak_evidence": "no passage is close enough to the question",
    "code_not_found": "the passages are about other codes than the one that you named",
    "not_in_passages": "the model found no answer in the passages",
    "no_quote_found": "no claim had a quote that was found and that held its numbers, dates and codes",
    "model_reply_invalid": "the model did not reply with claims",
}


def spelled_outcomes(outcomes: dict[str, int], new: int | None) -> dict[str, int]:
    """A run's outcomes for people, to whom a first record is "new" and no change.

    `new` is how many of the changed are first records, or None if that is not known yet.
    """
    changed = outcomes.get("changed", 0)
    split = {"new or changed": changed} if new is None else {"new": new, "changed": changed - new}
    return split | {name: count for name, count in outcomes.items() if name != "changed"}


def spelled_attempt(attempt: dict[str, Any]) -> str:
    """Its outcome for people. A list's attempt is "new" only if no item that it had before has changed."""
    is_new = attempt["outcome"] == "changed" and attempt["new"] == attempt["items"].get("changed", 1)
    return "new" if is_new else str(attempt["outcome"])
