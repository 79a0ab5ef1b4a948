import json

from sitefacts.extraction.extractor import extract
from sitefacts.extraction.recipes import check_recipe
from sitefacts.settings.rules import Recipe

URL = "https://site.example/items/7"
TEXT, NUMBER = {"type": ["string", "null"]}, {"type": ["number", "null"]}
DECIMAL, DATE = TEXT | {"format": "decimal"}, TEXT | {"format": "date"}
MODEL = {"base_url": "http://127.0.0.1:9/v1", "name": "small"}
_PROSE = (
    "<p>We are a family firm by the river, and we answer each letter ourselves, usually on the same day.</p>"
)


def page(body, *, markup=None, head="", lang="en"):
    script = f'<script type="application/ld+json">{json.dumps(markup)}</script>' if markup else ""
    top = f'<html lang="{lang}"><meta charset="utf-8"><title>Item</title>{head}{script}'
    return f"{top}<body><main>{body}{_PROSE}</main></body></html>".encode()


def recipe(properties=None, required=(), **rules):
    if properties:
        rules["record_schema"] = {"type": "object", "properties": properties, "required": list(required)}
    made = Recipe.model_validate(rules)
    check_recipe(made)
    return made


def read_field(shape, body, rule=".v", *, locale=None, **details):
    rules = recipe({"value": shape, "title": TEXT}, fields={"value": rule, "title": "h1"}, locale=locale)
    return extract(page(f"<h1>Item</h1>{body}", **details), URL, recipe=rules)
