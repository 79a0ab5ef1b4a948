import pytest

from sitefacts.html.load_more import offers_more
from sitefacts.html.page import Page
from sitefacts.lists.cards.words import PAGER


def page_with(label):
    return Page(
        f"<main><button>{label}</button></main>".encode(), "https://shop.example/", "text/html; charset=utf-8"
    )


@pytest.mark.parametrize("label", ["Load 24 more", "Weitere Produkte laden", "Načítať ďalšie", "載入更多"])
def test_a_button_and_a_pager_know_the_same_words(label):
    assert offers_more(page_with(label), surely=True)
    assert PAGER.labels(label) == ["more"]


@pytest.mark.parametrize("label", ["Show more", "Xem thêm", "More about our products"])
def test_words_that_may_unfold_a_text_are_no_sure_sign(label):
    assert offers_more(page_with(label), surely=False)
    assert not offers_more(page_with(label), surely=True)
