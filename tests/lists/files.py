"""Reading the price lists and feeds that the tests make up."""

import json

from sitefacts import extract_list
from sitefacts.settings.lists import ListRules
from sitefacts.settings.rules import Recipe


def read(body, url="prices.csv", *, recipe=None, content_type=None, **rules):
    if isinstance(body, dict | list):
        body = json.dumps(body)
    body = body.encode() if isinstance(body, str) else body
    recipe = Recipe.model_validate(recipe or {})
    return extract_list(body, url, recipe=recipe, rules=ListRules(**rules), content_type=content_type)


def stated(result, *fields):
    """Each item's values by its key, or the reason for which it is held."""
    assert result.items, result.detail
    return {
        item.key: item.reason or {name: item.data[name] for name in fields if item.data[name] is not None}
        for item in result.items
    }


def prices(result):
    assert result.items, result.detail
    return {item.key: item.reason or item.data["price"] or item.data["no_price"] for item in result.items}
