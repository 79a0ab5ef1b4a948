"""The items that a rule finds, or that markup declares for a schema of one's own."""

import re
from collections import defaultdict

from turbohtml import Element, SelectorSyntaxError

from sitefacts.extraction.fields.schemas import fields_for, shape_of
from sitefacts.extraction.rules.by_name import shared_names
from sitefacts.extraction.rules.paths import PATH, follow
from sitefacts.html.linked_data import Datum
from sitefacts.html.page import Page
from sitefacts.settings.rules import Recipe
from sitefacts.values.lexicon import squash

MAX_DEPTH = 4  # of the lists and pages round an item

_LISTING_KEYS = ("itemListElement", "item", "hasPart", "subEvent", "event", "events", "blogPost")


def find_by_rule(page: Page, rule: str) -> list[Element] | list[Datum]:
    """What a selector matches, or else what a path leads to. A match within another is a part of it."""
    try:
        matched = page.document.select(rule)
    except SelectorSyntaxError:
        matched = []
    if matched:
        known = set(matched)
        return [each for each in matched if known.isdisjoint(each.ancestors)]
    return [page.graph.dereference(each) for each in follow(page, rule)] if re.fullmatch(PATH, rule) else []


def find_declared(page: Page, recipe: Recipe) -> list[Datum]:
    """The things of the markup that have the schema's fields: those of the kind that fits best."""
    ruled = (rule.path.partition(".")[0] for rule in recipe.fields.values() if rule.path)
    names = {squash(name) for name in (*fields_for("", recipe), *ruled)} or set(
        map(squash, shape_of(recipe).properties)
    )
    kinds: dict[tuple[str, str], list[tuple[int, Datum]]] = defaultdict(list)
    level = page.graph.top_items()
    for _ in range(MAX_DEPTH):
        for item in level:
            if count := shared_names(page, item, names):
                kinds[item.block.method, _family(item)].append((count, item))
        level = [
            page.graph.dereference(each)
            for item in level
            for key in _LISTING_KEYS
            for each in item.member(key)
        ]
    best = max(kinds.values(), key=lambda found: sum(count for count, _ in found), default=[])
    return [item for _, item in best]


def _family(item: Datum) -> str:
    """A page of events mixes MusicEvent with TheaterEvent."""
    return re.split(r"(?=[A-Z])", min(item.types, default=""))[-1]
