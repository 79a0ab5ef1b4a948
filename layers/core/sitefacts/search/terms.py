"""The terms that keyword search matches: the stems of words, and pairs of characters."""

import re
import unicodedata
from collections.abc import Collection
from functools import cache
from itertools import chain

import tantivy

from sitefacts.search.codes import written_codes
from sitefacts.search.languages import (
    ENGLISH,
    analyzers,
    splitter,
    stop_words_in,
    without_stop_words,
)

# Scripts without spaces, and Korean, whose words carry their particles. Pairs of characters stand for words.
_PAIRED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Hangul}]{2,}"
_TELLING_STOP_WORDS = 2  # one alone may be another language's noun, as "die" is
_QUESTION_WORDS = re.compile(
    r"(?i)\b(how|what|which|who|whom|whose|when|where|why|do|does|did|can|could|should|would|i|my|me|we|our"
    r"|you|your|were|has|have|had|been|from|about|its|many|much)\b(?![-_])|['’]s\b"
)


def stems(text: str, language: str) -> list[str]:
    """A text's terms, each as often as it stands there."""
    text = unicodedata.normalize("NFC", text)
    forms = zip(*(analyzer.analyze(text) for analyzer in analyzers(language)), strict=True)
    runs = [] if text.isascii() else _runs().analyze(text)
    pairs = [run[at : at + 2] for run in runs for at in range(len(run) - 1)]
    return [stem for word in forms for stem in dict.fromkeys(word)] + pairs


def query_stems(query: str, languages: Collection[str]) -> dict[str, list[str]]:
    """For each language of the documents, the stems that say what a query is about, each once."""
    telling = _telling_words(query, languages)
    return {
        language: list(dict.fromkeys(stems(telling, language) or stems(query, language)))
        for language in languages
    }


def query_terms(query: str, languages: Collection[str]) -> list[str]:
    """Its stems in every language, and its words as typed.

    Some stemmers cut a word's base form further than its other forms: клапан to клапа, клапаны to клапан.
    """
    telling = _telling_words(query, languages)
    typed = (without_stop_words(language).analyze(telling) for language in languages if language != ENGLISH)
    return list(dict.fromkeys(chain(*query_stems(query, languages).values(), *typed)))


def _telling_words(query: str, languages: Collection[str]) -> str:
    """Without the stop words of the query's own language, which are rare in others and would count most."""
    query = _QUESTION_WORDS.sub(" ", query)
    empty = max((stop_words_in(query, language) for language in sorted({ENGLISH, *languages})), key=len)
    if len(empty) < _TELLING_STOP_WORDS:
        return query
    return " ".join(part for part in query.split() if not set(splitter().analyze(part)) <= set(empty))


@cache
def _runs() -> tantivy.TextAnalyzer:
    return tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.regex(_PAIRED)).build()


def code_share(query: str) -> float:
    """How much of what a query says is codes."""
    parts = [part for part in query.split() if stems(_QUESTION_WORDS.sub(" ", part), ENGLISH)]
    return sum(bool(written_codes(part)) for part in parts) / max(len(parts), 1)
