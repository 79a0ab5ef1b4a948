import re
from decimal import Decimal

import pytest
from babel import Locale
from babel.localedata import locale_identifiers
from babel.numbers import format_currency, get_currency_precision, get_decimal_symbol
from hypothesis import given
from hypothesis import strategies as st

from sitefacts.values.currencies import CODES, minor_digits
from sitefacts.values.money import find_amounts, format_amount, same_amount
from sitefacts.values.numbers import decimal_mark


def read_amount(text, locale=None, currency=None):
    amounts = sorted(find_amounts(text, locale, currency), key=lambda amount: not amount.sign)
    return amounts[0].value if amounts else None


MARKETS = [
    *[
        ("en_US", "USD"),
        ("en_GB", "GBP"),
        ("de_DE", "EUR"),
        ("de_CH", "CHF"),
        ("fr_FR", "EUR"),
        ("nl_NL", "EUR"),
    ],
    *[
        ("pt_BR", "BRL"),
        ("pl_PL", "PLN"),
        ("cs_CZ", "CZK"),
        ("sv_SE", "SEK"),
        ("tr_TR", "TRY"),
        ("ru_RU", "RUB"),
    ],
    *[("en_IN", "INR"), ("zh_CN", "CNY"), ("es_MX", "MXN"), ("it_IT", "EUR")],
]


@given(st.integers(1, 10**11), st.sampled_from(MARKETS))
def test_an_amount_is_read_back_as_its_locale_writes_it(cents, market):
    locale, currency = market
    value = Decimal(cents).scaleb(-2)
    (amount,) = find_amounts(format_currency(value, currency, locale=locale), locale)
    assert amount.value == value
    assert currency in amount.currencies


@given(st.text("0123456789٣.,' \n-€$£kr万p\u2396", max_size=30))
def test_amounts_are_stretches_of_their_text_and_never_overlap(text):
    end = 0
    for amount in find_amounts(text, "en-GB"):
        assert amount.start >= end
        assert text[amount.start : (end := amount.end)] == amount.text
        assert Decimal(format_amount(amount.value)) == amount.value


@pytest.mark.parametrize(
    ("text", "locale", "currency", "wanted"),
    [
        ("0.125", None, None, "0.125"),
        (",75 €", None, None, "0.75"),
        ("Rs.75", None, None, "75"),
        ("1.299", "de", None, "1299"),
        ("1.299", "en", None, "1.299"),
        ("24.990", "en", "CLP", "24990"),
        ("1.250", None, "KWD", "1.250"),
        ("Pack of 10 £4.20", None, None, "4.20"),
        ("Rp 75rb", "id", None, "75000"),
        ("1,25 млн ₽", "ru", None, "1250000"),
        ("02.01.2027", None, None, None),
        ("on request", "no such locale", None, None),
    ],
)
def test_locale_and_currency_decide_how_an_amount_reads(text, locale, currency, wanted):
    assert read_amount(text, locale, currency) == (wanted and Decimal(wanted))


def test_an_amount_is_not_found_inside_a_longer_one():
    assert [amount.value for amount in find_amounts("$189.00 or 1,089.00")] == [189, 1089]


def test_amounts_are_equal_by_value():
    assert same_amount("89.0", "89.00")
    assert not same_amount("89.00", "189.00")
    assert not same_amount(None, "0")


def test_decimal_marks_are_those_of_the_cldr():
    known = [
        name for name in locale_identifiers() if decimal_mark(name) and not re.search("_[A-Z][a-z]", name)
    ]
    assert len(known) > 400
    assert [name for name in known if decimal_mark(name) != get_decimal_symbol(Locale.parse(name))] == []


def test_minor_digits_are_those_of_the_cldr_but_for_coins_out_of_use():
    assert {code for code in CODES if minor_digits(code) != get_currency_precision(code)} <= {"TWD", "UZS"}
