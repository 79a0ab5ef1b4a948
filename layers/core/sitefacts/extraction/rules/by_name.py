"""Fields with no rule and no mapper, read by their own names from the page's structured data."""

from sitefacts.domain.verdicts import Doubt
from sitefacts.extraction.fields.reader import Reader, fold
from sitefacts.extraction.fields.shapes import MAX_DEPTH, Shape
from sitefacts.extraction.results import Finding
from sitefacts.extraction.rules.paths import follow, unfold
from sitefacts.extraction.rules.selectors import MAX_RIVALS, apply_rule, one_of
from sitefacts.html.linked_data import Datum
from sitefacts.html.page import Page
from sitefacts.settings.rules import FieldRule
from sitefacts.values.lexicon import squash

_ON_ANY_ITEM = {"name", "description", "url", "image", "id", "type"}
_SITE_TYPES = {"WebSite", "WebPage", "ItemPage", "CollectionPage", "BreadcrumbList", "ImageObject"}
_PUBLISHER_TYPES = {"Organization", "Corporation", "NewsMediaOrganization", "LocalBusiness", "Person"}


def read_by_name(reader: Reader, fields: dict[str, Shape]) -> dict[str, Finding]:
    if items := _subjects(reader.page, {squash(name) for name in fields}):
        return {name: _read(reader, shape, items) for name, shape in fields.items()}
    detail = (
        f"The page has no structured data that gives {', '.join(fields)}. "
        'Add css or path rules for them, or set mapper = "model".'
    )
    return {name: Finding(doubts=[Doubt("rules_needed", detail)]) for name in fields}


def read_item_by_name(reader: Reader, fields: dict[str, Shape], item: Datum) -> dict[str, Finding]:
    """The fields of one item of a list."""
    return {name: _read(reader, shape, [item]) for name, shape in fields.items()}


def shared_names(page: Page, item: Datum, names: set[str]) -> int:
    """How many of a schema's squashed names an item has, or nought if it is not what the schema is for."""
    has = names & _keys([item]).keys() if _may_be_subject(page, item) else set()
    return len(has) if 2 * len(has) >= len(names) or len(has - _ON_ANY_ITEM) > 1 else 0


def read_beside_product(reader: Reader, fields: dict[str, Shape]) -> dict[str, Finding]:
    """Those of the fields that the page's Product gives. Of several products, none counts."""
    items = [item for item in reader.page.graph.top_items() if "Product" in item.types]
    names = {fold(name.text) for item in items for name in item.member("name")}
    findings = {name: _read(reader, shape, items[:1]) for name, shape in fields.items() if len(names) == 1}
    return {name: each for name, each in findings.items() if each.value is not None and not each.doubts}


def _subjects(page: Page, names: set[str]) -> list[Datum]:
    """The item that has most of the names, and any others of its type: a listing has no one subject."""
    fitting = [(count, item) for item in page.graph.top_items() if (count := shared_names(page, item, names))]
    if not fitting:
        return []
    most, best = max(fitting, key=lambda pair: pair[0])
    peers = [item for count, item in fitting if count == most or item.types == best.types]
    others = [item for item in peers if item is not best and item.block.method == best.block.method]
    return [best, *others[:MAX_RIVALS]]


def _may_be_subject(page: Page, item: Datum) -> bool:
    """Sites describe themselves on every page, so a firm or a person counts only if the heading names it."""
    if not (types := item.types) or types <= _SITE_TYPES:
        return False
    names = [fold(name.text) for name in item.member("name") if name.text]
    return not types <= _PUBLISHER_TYPES or any(n in fold(h) for n in names for h in page.headings.values())


def _read(reader: Reader, shape: Shape, items: list[Datum]) -> Finding:
    rule = _rule(reader.page, shape, items)
    findings = [apply_rule(reader, rule, shape, item) for item in items]
    finding = findings[0] if len(items) == 1 else one_of(findings, shape)
    if not finding.doubts and not all(
        _is_read_whole(reader.page, shape, rule, item, finding) for item in items
    ):
        detail = f"The page's {rule.path} has parts that the schema lacks. Add a path rule for {shape.path}."
        finding.doubts.append(Doubt("rules_needed", detail))
    return finding


def _is_read_whole(page: Page, shape: Shape, rule: FieldRule, item: Datum, finding: Finding) -> bool:
    """Whether nothing that the item gives for a field was passed over."""
    key, _, inner = (rule.path or "").partition(".")
    if finding.value is None:
        return not any(
            isinstance(each.value, dict) and each.value for each in follow(page, rule.path or "", item)
        )
    entries = [entry for member in follow(page, key, item) for entry in unfold(page, member) if entry.value]
    if not inner or shape.kind != "array":
        return True
    # The name of {"name": "egg", "value": 2} is only half of it.
    return all(follow(page, inner, entry) and not entry.member("value") for entry in entries)


def _rule(page: Page, shape: Shape, owners: list[Datum], depth: int = 0) -> FieldRule:
    """The path rule that an operator would write."""
    path = _keys(owners).get(squash(shape.name), shape.name)
    keys = _keys(members := [member for owner in owners for member in follow(page, path, owner)])
    if shape.entry.kind == "object":
        properties = shape.entry.properties if keys and depth < MAX_DEPTH else {}
        return FieldRule(
            path=path, fields={n: _rule(page, s, members, depth + 1) for n, s in properties.items()}
        )
    # An organisation stands for its name, and an image for its address.
    inner = keys.get({"text": "name", "link": "url"}.get(shape.entry.kind, ""))
    entries = [entry for member in members for entry in unfold(page, member)]
    are_named = all(follow(page, "name", each) for each in entries) and "itemlistelement" not in keys
    if shape.kind == "array" and shape.entry.kind == "text" and not are_named:
        inner = _keys(entries).get("text", inner)  # steps have a text, and only their sections a name
    return FieldRule(path=f"{path}.{inner}" if inner else path)


def _keys(items: list[Datum]) -> dict[str, str]:
    """The items' keys, by their spelling without case and underscores."""
    keys = (key for item in items if isinstance(item.value, dict) for key in item.value)
    return {squash(key): key for key in keys if squash(key) and not key.startswith("@")}
