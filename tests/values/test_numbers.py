import pytest

from tests.extraction.pages import NUMBER, read_field


@pytest.mark.parametrize(
    ("text", "lang", "value"),
    [
        ("$1.5B", "en", 1_500_000_000),
        ("$2T", "en", 2 * 10**12),
        ("£45 thousand", "en", 45_000),
        ("£2.5m", "en", 2_500_000),
        ("₹12 lakh", "en", 1_200_000),
        ("₹1.2 Cr", "en", 12_000_000),
        ("₹1 crore 20 lakh", "en", 12_000_000),
        ("£15ph", "en", 15),
        ("£55,000pa", "en", 55_000),
        ("£55k plus 25 days", "en", 55_000),
        ("$90,000 + 401k", "en", 90_000),
        ("-$500", "en", -500),
        ("3½ rooms", "en", 3.5),
        ("5kg", "en", 5),
        ("12 km", "en", 12),
        ("2 Mrd. €", "de", 2_000_000_000),
        ("1,5 Mio. Euro", "de", 1_500_000),
        ("45 T€", "de", 45_000),
        ("45 TEUR", "de", 45_000),
        ("45 k€", "fr", 45_000),
        ("2,5 M€", "fr", 2_500_000),
        ("3 mil millones de euros", "es", 3_000_000_000),
        ("R$ 8 mil", "pt", 8000),
        ("12 tys. zł", "pl", 12_000),
        ("150 тыс. руб.", "ru", 150_000),
        ("500万円", "ja", 5_000_000),
        ("3千万円", "ja", 30_000_000),
        ("1億2000万円", "ja", 120_000_000),
        ("2万5千円", "ja", 25_000),
    ],
)
def test_a_number_keeps_its_scale(text, lang, value):
    result = read_field(NUMBER, f"<p class=v>{text}</p>", lang=lang)
    assert (result.outcome, result.data["value"]) == ("accepted", value)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Competitive + 401k", "value_unreadable"),
        ("$3Q", "value_unreadable"),
        ("10³", "value_unreadable"),
        ("5M", "selector_ambiguous"),
        ("1/2", "selector_ambiguous"),
        ("₹10-12 lakh", "selector_ambiguous"),
        ("2-3 Mio. €", "selector_ambiguous"),
        ("£45 thousand - £50 thousand", "selector_ambiguous"),
    ],
)
def test_a_number_of_unclear_size_is_held(text, reason):
    assert read_field(NUMBER, f"<p class=v>{text}</p>").reason == reason
