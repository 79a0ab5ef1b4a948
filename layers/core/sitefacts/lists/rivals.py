"""Entries of a list that share a key."""

from sitefacts.domain.comparison import differences
from sitefacts.domain.verdicts import Candidate, Extraction

MOST_RIVALS = 10  # that a reviewer is shown


def as_one(readings: list[Extraction]) -> Extraction:
    """Entries that share a key are one item if they say the same, and are held if they do not."""
    distinct: list[Extraction] = []
    for reading in readings:
        if all(differences(reading.data or {}, other.data or {}) for other in distinct):
            distinct.append(reading)
    first, *others = distinct
    if not others:
        return first
    fields = dict.fromkeys(
        name for other in others for name in differences(first.data or {}, other.data or {})
    )
    # Every field has one candidate for each entry, so that picking the second picks one entry whole.
    candidates = {
        name: [
            Candidate(value=(each.data or {}).get(name), evidence=each.evidence.get(name, []))
            for each in distinct[:MOST_RIVALS]
        ]
        for name in fields
    }
    detail = f"The list has {len(distinct)} entries with this key, which differ in {', '.join(fields)}."
    held = {"outcome": "review", "reason": "duplicate_key", "detail": detail, "candidates": candidates}
    return first.model_copy(update=held)
