"""Checking a recipe before any page meets it, and describing it for the record."""

import re
from difflib import get_close_matches
from typing import Any

import turbohtml

from sitefacts.domain.errors import BadInput
from sitefacts.domain.product_schema import FIELDS
from sitefacts.domain.records import STAMPS
from sitefacts.extraction.fields.schemas import (
    BY_LABEL,
    check_schema,
    fields_for,
    mapper_of,
    schema_of,
    schema_version,
    shape_of,
)
from sitefacts.extraction.fields.shapes import Shape
from sitefacts.settings.rules import FieldRule, Recipe
from sitefacts.values.currencies import CODES

# Raise it with any change to the code that can change a record: stored pages are then read again.
EXTRACTOR_VERSION = "3"

_NAMES = ", ".join(FIELDS)


def describe_extractor(recipe: Recipe) -> dict[str, Any]:
    """All that decides a record, besides the page and a model's stored answer."""
    description = {
        "version": EXTRACTOR_VERSION,
        "schema_version": schema_version(recipe),
        "schema": schema_of(recipe),
        "rules": recipe.model_dump(
            mode="json", include={"fields", "mapper", "trust", "tax"}, exclude_defaults=True
        ),
        "normalisation": {
            "locale": recipe.locale or "the page's language",
            "currency": recipe.currency or "only as the page states it",
            "amounts": "decimal strings, equal by value",
            "dates": "ISO 8601",
            "text": "white space collapsed, invisible characters dropped",
        },
    }
    if recipe.model and fields_for("model", recipe):
        from sitefacts.extraction.proposals import model

        description["model"] = {
            "name": recipe.model.name,
            "options": recipe.model.options,
            "prompt_version": model.PROMPT_VERSION,
            "prompt": model.prompt_for(recipe),
            "max_page_chars": model.MAX_PAGE_CHARS,
        }
    return description


def check_recipe(recipe: Recipe) -> None:
    """Raise BadInput for rules that cannot work."""
    _check_locale(recipe)
    if recipe.record_schema == "none":
        if recipe.fields or recipe.mapper:
            raise BadInput('schema = "none" has no fields, so it takes no field rules and no mapper.')
        return
    _check_extra_fields(recipe)
    if isinstance(recipe.record_schema, dict):
        check_schema(recipe.record_schema)
    shape = shape_of(recipe)
    for name in recipe.trust:
        _member(shape, name, "trust")
    for name, rule in recipe.fields.items():
        member = _member(shape, name, "fields")
        table = "extra_fields" if name in recipe.extra_fields else "fields"
        if problem := _mapper_problem(rule, member, recipe):
            raise BadInput(f"{table}.{name}: {problem}.")
        _check_rule(rule, member, mapper_of(member, recipe), table, enclosed=False)
    if recipe.mapper == "product" and not fields_for("product", recipe):
        raise BadInput(f'mapper = "product" fills fields by name, and the schema has none of {_NAMES}.')
    if recipe.model is None and fields_for("model", recipe):
        raise BadInput('mapper = "model" needs a [model] table with base_url and name.')


def _check_extra_fields(recipe: Recipe) -> None:
    for name, field in recipe.extra_fields.items():
        if recipe.has_own_schema:
            problem = "these stand beside the product's fields. Add it to your schema, and its rule to fields"
        elif name in FIELDS:
            problem = f"the product has that field already. Write its rule as fields.{name}"
        elif name in STAMPS:
            problem = "every record has that in its provenance"
        elif not re.fullmatch(r"\w[\w -]{0,63}", name):
            problem = "a name has up to 64 letters, digits, spaces, '-' and '_'"
        elif field.type == "string" and not all(isinstance(each, str) for each in field.values.values()):
            problem = 'its values are not text, so it needs a type, such as type = "boolean"'
        else:
            continue
        raise BadInput(f"extra_fields.{name}: {problem}.")


def _mapper_problem(rule: FieldRule, shape: Shape, recipe: Recipe) -> str | None:
    mapper = mapper_of(shape, recipe)
    if mapper == "product" and shape.path not in FIELDS:
        return f"the product extractor has no such field. It has {_NAMES}"
    if any(member.inferred for member in rule.fields.values()):
        return "inferred goes on a whole top-level field"
    if rule.inferred and mapper != "model":
        return 'inferred goes with mapper = "model"'
    if rule.inferred and recipe.record_schema == "product" and shape.path in FIELDS:
        return "a product's own fields are never inferred. Give it another name, under extra_fields"
    return None


def _check_locale(recipe: Recipe) -> None:
    if recipe.currency is not None and recipe.currency not in CODES:
        raise BadInput(f'currency {recipe.currency!r} must be an ISO 4217 code in capitals, such as "EUR".')
    if recipe.locale is not None:
        from babel import Locale, UnknownLocaleError

        try:
            Locale.parse(recipe.locale.replace("-", "_"))
        except (ValueError, UnknownLocaleError) as error:
            raise BadInput(
                f'locale {recipe.locale!r} is unknown. Write one such as "de" or "en-GB".'
            ) from error


def _member(shape: Shape, name: str, table: str) -> Shape:
    if name in shape.properties:
        return shape.properties[name]
    close = get_close_matches(name, shape.properties, n=1)
    hint = (
        f"Did you mean {close[0]!r}?" if close else f"It has {', '.join(shape.properties) or 'none there'}."
    )
    raise BadInput(f"{table}.{name}: the schema has no such field. {hint}")


def _check_coverage(shape: Shape, rules: dict[str, FieldRule]) -> None:
    if missing := [member.path for name, member in shape.properties.items() if name not in rules]:
        raise BadInput(
            f"nothing fills {', '.join(missing)}. Give each member of the object a css or path rule."
        )


def _check_rule(rule: FieldRule, shape: Shape, mapper: str | None, table: str, *, enclosed: bool) -> None:
    """`enclosed` says that a rule above this one has already chosen a place on the page."""
    where = f"{table}.{shape.path.replace('.', '.fields.')}"
    located = enclosed or bool(rule.css or rule.path)
    if problem := _syntax_problem(rule) or _rule_problem(rule, shape, mapper, located):
        raise BadInput(f"{where}: {problem}.")
    for name, member in rule.fields.items():
        _check_rule(member, _member(shape.entry, name, f"{where}.fields"), mapper, table, enclosed=located)
    if mapper is None and shape.entry.kind == "object":
        _check_coverage(shape.entry, rule.fields)


def _rule_problem(rule: FieldRule, shape: Shape, mapper: str | None, located: bool) -> str | None:
    entry = shape.entry
    if sum(source is not None for source in (rule.css, rule.path, rule.mapper)) > 1:
        return "give only one of css, path and mapper"
    if mapper == BY_LABEL:
        is_deep = shape.kind == "array" and entry.kind in ("array", "object")
        if is_deep or rule.attribute or rule.mapper:
            return "labels and a pattern read only texts. Add css or path, or give the field a mapper"
    elif rule.mapper not in (None, mapper) or (mapper and (located or rule.attribute or rule.pattern)):
        return "a mapper fills a whole top-level field, and takes no css, path, attribute or pattern"
    if wrong := [v for v in rule.values.values() if entry.options and v not in entry.options]:
        return f"values gives {wrong[0]!r}, which the schema does not allow"
    if mapper:
        return None
    if entry.kind == "array" or (entry.kind == "object" and not entry.properties):
        return "a list of lists, or an object with no properties, can only be filled by a mapper"
    if not located and shape.kind != "object":
        return "give one of css, path, labels, pattern and mapper"
    return "attribute goes with css, not with path" if rule.path and rule.attribute else None


def _syntax_problem(rule: FieldRule) -> str | None:
    from sitefacts.extraction.rules.paths import PATH

    if rule.path is not None and not re.fullmatch(PATH, rule.path):
        return f"the path {rule.path!r} must be names split by dots, such as Product.offers[0].price"
    if rule.path is not None and rule.path.startswith("$"):
        return "a path starts with a type or a top-level key, not with $"
    try:
        re.compile(rule.pattern or "")
        turbohtml.parse("").select("*" if rule.css is None else rule.css)
    except re.error as error:
        return f"the pattern is not a valid regular expression: {error}"
    except turbohtml.SelectorSyntaxError as error:
        return str(error) + (
            ". Leave out ::text, and write ::attr() as attribute" if "::" in str(rule.css) else ""
        )
    return None
