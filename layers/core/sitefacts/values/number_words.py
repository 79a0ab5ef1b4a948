"""Whole numbers that are written out in English."""

import re

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: value for value, word in enumerate(_SMALL.split())} | {
    word: tens * 10 for tens, word in enumerate(_TENS.split(), 2)
}
_DIGIT = "|".join(_SMALL.split()[1:10])
_BELOW_HUNDRED = rf"(?:(?:{_TENS.replace(' ', '|')})(?:[- ](?:{_DIGIT}))?|{'|'.join(_SMALL.split())})\b"
_NUMBER = re.compile(
    rf"(?i)\b(?:(?:a|{_DIGIT}) hundred\b(?: (?:and )?{_BELOW_HUNDRED})?|{_BELOW_HUNDRED})", re.ASCII
)


def as_digits(text: str, *, with_one: bool) -> str:
    """Those under a thousand; a scale word after one stays. "One" alone is often no count: "one of them"."""

    def digits(found: re.Match[str]) -> str:
        value = 0
        for word in re.split("[- ]", found[0].lower()):
            value = (value or 1) * 100 if word == "hundred" else value + _VALUES.get(word, 0)
        return str(value) if with_one or value != 1 else found[0]

    return _NUMBER.sub(digits, text)
