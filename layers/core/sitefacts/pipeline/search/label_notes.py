"""What to tell a caller who asks for a label or a value that no source has."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches

from sitefacts.search.access import Labels

_MOST_NAMED = 10
_LONGEST_SHOWN = 80
_LIKENESS = 0.75


def by_label(labels: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """Each label with its values, in order."""
    values = defaultdict(set)
    for name, value in labels:
        values[name].add(value)
    return {name: sorted(values[name]) for name in sorted(values)}


def label_notes(wanted: Labels, known: Mapping[str, list[str]]) -> list[str]:
    """A sentence for each that is not known, with those that are."""
    notes = []
    for name, values in wanted:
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


def _advice(kind: str, given: str, known: Collection[str]) -> str:
    by_folded = {each[:_LONGEST_SHOWN].casefold(): each for each in known}
    if close := get_close_matches(given[:_LONGEST_SHOWN].casefold(), by_folded, n=1, cutoff=_LIKENESS):
        return f"Did you mean {_shown(by_folded[close[0]])}?"
    more = f" and {len(known) - _MOST_NAMED:,} more" if len(known) > _MOST_NAMED else ""
    return f"The {kind} are {', '.join(map(_shown, list(known)[:_MOST_NAMED]))}{more}."


def _shown(text: str) -> str:
    return repr(text[:_LONGEST_SHOWN])
