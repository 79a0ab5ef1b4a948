"""The terms that keyword search matches: stemmed words, and codes kept whole."""

import re
from functools import cache

import tantivy
from tantivy import Filter

from sitefacts.values.lexicon import normalize

# Scripts that are written without spaces are matched character by character.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_LETTER = rf"[\p{{L}}\p{{M}}\p{{Nl}}--{_UNSPACED}]"
# Raised digits belong to a word, as in m², but not to a number: 10⁶ is not 106.
_WORD = rf"[{_UNSPACED}]|(?:{_LETTER}\p{{No}}*|\p{{Nd}})+|\p{{No}}+"
_QUESTION_WORDS = re.compile(
    r"(?i)\b(how|what|which|who|whom|whose|when|where|why|do|does|did|can|could|should|would|i|my|me|we|our"
    r"|you|your|were|has|have|had|been|from|about|its|many|much)\b(?![-_])|['’]s\b"
)
_DASHES = re.compile("[\u2010-\u2013\u2212]")
_COMPOUND = re.compile(r"[a-z0-9]++(?:(?:[-./:]|_++)[a-z0-9]++)*+")
_CODE_MARK = re.compile(r"_|[a-z][-.]?\d|\d[-.]?[a-z]|\d{5}|\d-\d|\d\.\d+\.\d")
_OPTIONAL_DASH = re.compile(r"(?<=[a-z])-(?=\d)|(?<=\d)-(?=[a-z])")
_LONGEST_TERM = 100


@cache
def analyzer() -> tantivy.TextAnalyzer:
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.regex(_WORD))
    for step in (
        Filter.remove_long(_LONGEST_TERM),
        Filter.lowercase(),
        Filter.ascii_fold(),
        Filter.stopword("english"),
        Filter.stemmer("english"),
    ):
        builder = builder.filter(step)
    return builder.build()


def query_words(query: str) -> list[str]:
    """The stems that say what a query is about, each once."""
    return list(
        dict.fromkeys(analyzer().analyze(_QUESTION_WORDS.sub(" ", query)) or analyzer().analyze(query))
    )


def query_codes(query: str) -> list[str]:
    """Part numbers, error codes and identifiers. V-22 and v22 are one code; V-220 and V-22-B are others."""
    return list(dict.fromkeys(_OPTIONAL_DASH.sub("", code) for code in _compounds(query)))


def code_share(query: str) -> float:
    """How much of what a query says is codes."""
    parts = [part for part in query.split() if analyzer().analyze(_QUESTION_WORDS.sub(" ", part))]
    return sum(bool(_compounds(part)) for part in parts) / max(len(parts), 1)


def passage_codes(text: str) -> set[str]:
    """A text's codes, and those inside a path or a list such as V-22/V-23."""
    codes = _compounds(text)
    parts = [part for code in codes for marks in ("[/:]", r"[/:]|\.(?!\d)") for part in re.split(marks, code)]
    return {_OPTIONAL_DASH.sub("", code) for code in {*codes, *parts} if _CODE_MARK.search(code)}


def _compounds(text: str) -> list[str]:
    compounds = _COMPOUND.findall(_DASHES.sub("-", normalize(text).lower()))
    return [
        code
        for code in compounds
        if not code.isalpha() and len(code) <= _LONGEST_TERM and _CODE_MARK.search(code)
    ]
