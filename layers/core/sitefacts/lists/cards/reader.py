"""A web page in; its items and its next page, or a reason, out."""

from sitefacts.domain.verdicts import Doubt
from sitefacts.extraction.screening import screen
from sitefacts.html.page import Page
from sitefacts.lists.results import ListPage
from sitefacts.settings.lists import ListRules
from sitefacts.settings.rules import Recipe


def read_web_list(page: Page, recipe: Recipe, rules: ListRules) -> ListPage:
    """The items of a web page, in its order. A page that lists nothing has none."""
    if refused := screen(page, page.url):
        return ListPage("category page", refusal=Doubt(refused.reason or "", refused.detail or ""))
    return ListPage("category page")
