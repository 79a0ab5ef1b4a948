"""Telling whether two texts name the same thing."""

from functools import lru_cache

from sitefacts.values.lexicon import words_of


@lru_cache(maxsize=256)
def _words(name: str) -> frozenset[str]:
    return frozenset(words_of(name))


def likeness(first: str, second: str) -> float:
    """From 0 to 1. A name that lies whole within the other, as within a title, scores over a half."""
    ours, theirs = _words(first[:500]), _words(second[:500])
    if not (shared := len(ours & theirs)):
        return 0.0
    return (shared / min(len(ours), len(theirs)) + shared / len(ours | theirs)) / 2


def is_same_name(first: str, second: str) -> bool:
    return likeness(first, second) == 1
