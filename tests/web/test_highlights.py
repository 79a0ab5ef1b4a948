from hypothesis import given
from hypothesis import strategies as st

from sitefacts.web.highlights import highlighted, stretches


def marked(text, quote):
    return [piece.text for piece in highlighted(text, {quote: "settled"}) if piece.mark]


def test_a_quote_is_not_marked_inside_another_number():
    assert marked("189.00, 89.005, 1,89.00 or 89.00.", "89.00") == ["89.00"]


def test_a_quote_is_not_marked_inside_a_word():
    assert marked("Europe, grandeur, EUR12 or 5 eur", "EUR") == ["eur"]
    assert marked("税込価格です", "価格") == ["価格"]


def test_candidates_far_apart_are_both_in_view_and_the_rest_is_folded():
    menu = "A line of the menu\n" * 3000
    text = f"Brass ball valve\n{menu}€10.00\n{menu}€12.00\n{menu}"
    found = stretches(text, {"Brass ball valve": "settled", "€10.00": "rival r1", "€12.00": "rival r2"}, [])
    shown = [each for each in found if not each.is_folded]
    marks = [piece.text for each in shown for piece in each.pieces if piece.mark]
    assert marks == ["Brass ball valve", "€10.00", "€12.00"]
    assert sum(each.lines for each in shown) < 30


@given(
    st.lists(st.text("a1 .\n", max_size=12), max_size=70), st.lists(st.text("a1 ", max_size=3), max_size=4)
)
def test_marking_and_folding_lose_no_text(lines, quotes):
    text, marks = "\n".join(lines), dict.fromkeys(quotes, "rival")
    assert "".join(piece.text for piece in highlighted(text, marks)) == text
    assert "".join(piece.text for each in stretches(text, marks, []) for piece in each.pieces) == text
