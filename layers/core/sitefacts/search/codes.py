"""Part numbers, error codes and identifiers, which are matched whole."""

import re

from sitefacts.values.lexicon import normalize

_DASHES = re.compile("[\u2010-\u2013\u2212]")
_COMPOUND = re.compile(r"(?i:[a-z0-9]++(?:(?:[-./:]|_++)[a-z0-9]++)*+)", re.ASCII)
_CODE_MARK = re.compile(r"(?i)_|[a-z][-.]?\d|\d[-.]?[a-z]|\d{5}|\d-\d|\d\.\d+\.\d")
_OPTIONAL_DASH = re.compile(r"(?<=[a-z])-(?=\d)|(?<=\d)-(?=[a-z])")
_LONGEST_CODE = 100


def query_codes(query: str) -> list[str]:
    """V-22 and v22 are one code; V-220 and V-22-B are others."""
    return list(dict.fromkeys(_OPTIONAL_DASH.sub("", code.lower()) for code in written_codes(query)))


def passage_codes(text: str) -> set[str]:
    """A text's codes, and those inside a path or a list such as V-22/V-23."""
    codes = [code.lower() for code in written_codes(text)]
    parts = [part for code in codes for marks in ("[/:]", r"[/:]|\.(?!\d)") for part in re.split(marks, code)]
    return {_OPTIONAL_DASH.sub("", code) for code in {*codes, *parts} if _CODE_MARK.search(code)}


def written_codes(text: str) -> list[str]:
    """As they stand in the text's `plain_characters`."""
    return [
        code
        for code in _COMPOUND.findall(plain_characters(text))
        if not code.isalpha() and len(code) <= _LONGEST_CODE and _CODE_MARK.search(code)
    ]


def plain_characters(text: str) -> str:
    return _DASHES.sub("-", normalize(text))
