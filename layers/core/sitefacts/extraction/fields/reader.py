"""Reading a typed value from a page's words, and checking that some words state a given value."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any

from sitefacts.extraction.fields.labels import NO, YES, Name, is_answer, is_denial, verdict
from sitefacts.extraction.fields.shapes import NUMERIC, Shape
from sitefacts.extraction.product.shop_words import STOCK
from sitefacts.html.page import Page
from sitefacts.html.text import tidy
from sitefacts.settings.rules import FieldRule, Recipe
from sitefacts.values.currencies import currency_code
from sitefacts.values.dates import find_dates, find_moments
from sitefacts.values.lexicon import normalize, words_of, words_of_name
from sitefacts.values.money import Amount, find_amounts, same_amount
from sitefacts.values.numbers import decimal_mark, read_as_thousands, read_machine_amount

_PUNCTUATION = str.maketrans("‘’“”„‐‑–—−", '\'\'"""-----')
# Scripts that put spaces between words, so that a word has edges.
_WORD_CHARACTER = r"[^\W_\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]"
_EMAIL = r"[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+"
# A full stop after a short word may be an abbreviation's, and a bare answer stays with its label.
_CLAUSE_END = re.compile(
    r"""(?: [,;!] | (?<=\w{4})\. | (?<=yes|\sno)\. | \ [|•·] | \ and(?=\ we\ ) )
        \ (?=[^\W\d]) (?!(?:yes|no)\W*\Z)
      | (?: (?<=\d) | (?<=yes|\sno) ) \ (?=[^\W\d]{4,20}:) | (?<=yes|\sno)\ (?=\()""",
    re.IGNORECASE | re.VERBOSE,
)
_NO_RULE = FieldRule.model_construct()


def fold(text: str) -> str:
    """Text without the differences that copying it makes: case, spacing and the style of punctuation."""
    return tidy(normalize(text)).translate(_PUNCTUATION).casefold()


def find_phrase(folded: str, phrase: str, start: int = 0) -> int | None:
    """Where folded text has the phrase as whole words and numbers: 89.00 is not in 189.00."""
    phrase = fold(phrase)
    at = folded.find(phrase, start) if phrase else -1
    while at >= 0:
        end = at + len(phrase)
        if not _runs_on(phrase[0], folded[max(at - 2, 0) : at][::-1]) and not _runs_on(
            phrase[-1], folded[end : end + 2]
        ):
            return at
        at = folded.find(phrase, at + 1)
    return None


def clauses_of(line: str) -> list[str]:
    return _CLAUSE_END.split(line)


def _runs_on(edge: str, beyond: str) -> bool:
    if edge.isdecimal() and re.match(r"[.,]\d", beyond):
        return True
    return bool(re.match(_WORD_CHARACTER * 2, edge + beyond))


@dataclass(frozen=True)
class Reader:
    """Reads values by one page's language and one recipe's rules."""

    page: Page
    recipe: Recipe

    def read(self, text: str, shape: Shape, *, machine: bool = False) -> list[Any]:
        """Every value that the whole of a short text can mean. More than one is doubt."""
        if values := self.rule(shape).values:
            exact = [value for words, value in values.items() if fold(words) == fold(text)]
            if found := exact or self._named(text, values):
                return _distinct(found)
        match shape.kind:
            case "enum":
                return self._options(text, shape, whole=True)
            case "boolean":
                return [fold(text) in YES] if fold(text) in YES | NO else []
            case "link":
                link = self.page.resolve(text.replace(" ", "%20"))
                return [link] if link and link.startswith(("http://", "https://")) else []
            case "text":
                return [text]
        mentions = self.mentions(text, shape, machine=machine, priced_first=True)
        return _distinct([value for readings in mentions for value in readings])

    def supports(self, text: str, shape: Shape, value: Any, *, loosely: bool = False) -> bool:
        """Whether the text states the value. `loosely` allows any reading of an ambiguous form."""
        if isinstance(value, dict | list):
            return False
        if value in self.ruled_values(text, shape):
            return True
        match shape.kind:
            case "enum":
                return value in self._options(text, shape, whole=False)
            case "boolean":
                return any(value is self._verdict(clause, shape) for clause in [text, *clauses_of(text)])
            case "link":
                return value in self.read(text, shape) or find_phrase(fold(text), str(value)) is not None
            case "text" if not isinstance(value, int | float):
                return find_phrase(fold(text), str(value)) is not None
        return any(
            (loosely or len(readings) == 1) and any(same(value, reading, shape) for reading in readings)
            for readings in self.mentions(text, shape, machine=loosely)
        )

    def mentions(
        self, text: str, shape: Shape, *, machine: bool = False, priced_first: bool = False
    ) -> list[list[Any]]:
        """Each number, date, currency or address in the text, with the ways that it can be read."""
        match shape.kind:
            case "date":
                return find_dates(text, self.recipe.locale, self.page.language)
            case "date-time":
                return find_moments(text)
            case "email":
                return [[address] for address in re.findall(_EMAIL, text)]
            case "currency":
                return self._currencies(text)
        found = self._machine_number(text) if machine else []
        if not found:
            numbers = self.numbers(text)
            money = [number for number in numbers if number.is_money and priced_first]
            found = [self.readings(number) for number in money or numbers]
            if priced_first and not all(found):
                return []  # the one that cannot be read may be the one that is meant
        typed = ([value for n in readings if (value := shape.number(n)) is not None] for readings in found)
        return [readings for readings in typed if readings]

    def numbers(self, text: str) -> list[Amount]:
        return find_amounts(text, self._locale, self.recipe.currency)

    def readings(self, amount: Amount) -> list[Decimal]:
        return amount.readings(locale_is_sure=bool(self.recipe.locale))

    def ruled_values(self, text: str, shape: Shape) -> list[Any]:
        """The values that the field's rule gives to words of the text."""
        return self._named(text, self.rule(shape).values)

    def names(self, shape: Shape) -> list[Name]:
        """What a page may call a field."""
        names = (*self.rule(shape).labels, str(shape.get("title") or ""), shape.path)
        own = shape.name if shape.kind == "boolean" else ""  # "amount" alone does not name bonus.amount
        return [words_of_name(name) for name in dict.fromkeys((*names, own)) if name]

    def rule(self, shape: Shape) -> FieldRule:
        rule, fields = _NO_RULE, self.recipe.fields
        for name in shape.path.split("."):
            rule = fields.get(name, _NO_RULE)
            fields = rule.fields
        return rule

    @property
    def _locale(self) -> str | None:
        return self.recipe.locale or self.page.language

    def _machine_number(self, text: str) -> list[list[Decimal]]:
        number = read_machine_amount(text.removeprefix("-"))
        if number is None:
            return []
        readings = [number]
        if (thousands := read_as_thousands(text.removeprefix("-"))) and decimal_mark(self._locale) == ",":
            readings.append(thousands)
        return [[-reading for reading in readings] if text.startswith("-") else readings]

    def _currencies(self, text: str) -> list[list[Any]]:
        signs = [amount.currencies for amount in find_amounts(text, self._locale) if amount.sign]
        codes = [
            currency_code(word) for word in ([text] if len(text) < 5 else re.findall(r"\b[A-Z]{3}\b", text))
        ]
        signs += [(code,) for code in codes if code]
        signs = signs or [amount.currencies for amount in find_amounts(f"{text}1") if amount.sign]
        known = {self.recipe.currency, *(meanings[0] for meanings in signs if len(meanings) == 1)}
        return [[code for code in meanings if code in known] or list(meanings) for meanings in signs]

    def _options(self, text: str, shape: Shape, *, whole: bool) -> list[Any]:
        options = {option: option for option in shape.options if isinstance(option, str)}
        # Markup names an option by its URL, as in https://schema.org/InStock.
        letters = "".join(words_of(re.sub(r"\Ahttps?://\S*/", "", text)))
        exact = [option for option in options if fold(option) == fold(text)]
        if found := exact or [option for option in options if "".join(words_of(option)) == letters]:
            return found
        if "in_stock" in options:
            return [label for label in _distinct(STOCK.labels(text)) if label in options]
        return [] if whole else self._named(text, options)

    def _named(self, text: str, meanings: dict[str, Any]) -> list[Any]:
        """The meanings whose words the text has, unless it denies them: "not in stock" is not in stock."""
        if not meanings:
            return []
        sentence, found = " ".join(words_of(text)), []
        for name in sorted(meanings, key=len, reverse=True):
            phrase = " ".join(words_of(name))
            if (at := find_phrase(sentence, phrase)) is not None:
                if not is_denial(" ".join(sentence[:at].split()[-3:])):
                    found.append(meanings[name])
                sentence = f"{sentence[:at]}|{sentence[at + len(phrase) :]}"
        return found

    def _verdict(self, text: str, shape: Shape) -> bool | None:
        """Yes or no, from the bare word or from a statement that names the field."""
        return not is_denial(text) if is_answer(text) else verdict(text, self.names(shape))


def same(first: Any, second: Any, shape: Shape) -> bool:
    if shape.kind == "date-time":
        with suppress(ValueError, TypeError):
            return datetime.fromisoformat(first) == datetime.fromisoformat(second)
    return same_amount(first, second) if shape.kind in NUMERIC else bool(first == second)


def _distinct(values: list[Any]) -> list[Any]:
    return list(dict.fromkeys(values))
