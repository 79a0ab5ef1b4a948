"""Which of Tantivy's stemmers a document gets, and each language's analyser."""

import re
from functools import cache
from typing import NamedTuple

import tantivy
from tantivy import Filter

from sitefacts.documents.document import Document
from sitefacts.documents.markdown import plain_text

# Also for a language with no stemmer: it leaves most foreign words alone, and serves the English among them.
ENGLISH = "english"


class _Language(NamedTuple):
    tags: tuple[str, ...]  # as pages declare it
    code: str  # as the detector names it
    has_stop_words: bool = True


_LANGUAGES = {
    "arabic": _Language(("ar",), "ara", has_stop_words=False),
    "danish": _Language(("da",), "dan"),
    "dutch": _Language(("nl",), "nld"),
    ENGLISH: _Language(("en",), "eng"),
    "finnish": _Language(("fi",), "fin"),
    "french": _Language(("fr",), "fra"),
    "german": _Language(("de",), "deu"),
    "greek": _Language(("el",), "ell", has_stop_words=False),
    "hungarian": _Language(("hu",), "hun"),
    "italian": _Language(("it",), "ita"),
    "norwegian": _Language(("no", "nb", "nn"), "nob"),
    "portuguese": _Language(("pt",), "por"),
    "romanian": _Language(("ro",), "ron", has_stop_words=False),
    "russian": _Language(("ru",), "rus"),
    "spanish": _Language(("es",), "spa"),
    "swedish": _Language(("sv",), "swe"),
    "tamil": _Language(("ta",), "tam", has_stop_words=False),
    "turkish": _Language(("tr",), "tur", has_stop_words=False),
}
_BY_TAG = {tag: name for name, language in _LANGUAGES.items() for tag in language.tags}
_BY_CODE = {language.code: name for name, language in _LANGUAGES.items()}

_SAMPLE_CHARS = 20_000
_TELLING_CHARS = 200  # a shorter text is too easily taken for a rare language, or against its declaration
_SURE = 0.9

_LONGEST_TERM = 100
# Scripts that are written without spaces are matched character by character.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_LETTER = rf"[\p{{L}}\p{{M}}\p{{Nl}}--{_UNSPACED}]"
# Raised digits belong to a word, as in m², but not to a number: 10⁶ is not 106.
_WORD = rf"[{_UNSPACED}]|(?:{_LETTER}\p{{No}}*|\p{{Nd}})+|\p{{No}}+"


def language_of(document: Document) -> str:
    """What the text is clearly in, or else what the document declares. Site builders declare en for all."""
    from turbohtml.detect import LanguageDetection, detect_language  # no query needs it

    declared = re.split("[-_]", (document.language or "").lower())[0]
    text = plain_text(document.markdown[:_SAMPLE_CHARS])
    is_telling = len(text) >= _TELLING_CHARS
    found = detect_language(text, LanguageDetection(allowed=None if is_telling else frozenset(_BY_CODE)))
    guess, is_sure = _BY_CODE.get(found.language or "", ENGLISH), found.confidence >= _SURE
    if guess == ENGLISH or found.script != "Latin":
        is_borne_out = True
    elif _LANGUAGES[guess].has_stop_words:  # a list of parts or names has the letters of any language
        is_borne_out = len(stop_words_in(text, guess)) > len(stop_words_in(text, ENGLISH))
    else:
        is_borne_out = is_sure
    if is_borne_out and (not declared or (is_sure and is_telling)):
        return guess
    return _BY_TAG.get(declared, ENGLISH)


def stop_words_in(text: str, language: str) -> list[str]:
    """The text's words that say nothing in this language, in lower case."""
    telling = set(without_stop_words(language).analyze(text))
    return [word for word in splitter().analyze(text) if word not in telling]


@cache
def splitter() -> tantivy.TextAnalyzer:
    """Every word, in lower case."""
    return _built()


@cache
def analyzers(language: str) -> tuple[tantivy.TextAnalyzer, ...]:
    """Each gives one stem for each telling word.

    A stemmer needs the accents to know an ending. People also type without them, which gives another stem.
    """
    stop, stem, fold = _stop_filters(language), Filter.stemmer(language), Filter.ascii_fold()
    if language == ENGLISH:
        return (_built(fold, *stop, stem),)
    return _built(*stop, stem, fold), _built(*stop, fold, stem)


@cache
def without_stop_words(language: str) -> tantivy.TextAnalyzer:
    return _built(*_stop_filters(language))


def _stop_filters(language: str) -> list[Filter]:
    return [Filter.stopword(language)] if _LANGUAGES[language].has_stop_words else []


def _built(*steps: Filter) -> tantivy.TextAnalyzer:
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.regex(_WORD))
    for step in (Filter.remove_long(_LONGEST_TERM), Filter.lowercase(), *steps):
        builder = builder.filter(step)
    return builder.build()
