"""Finding a feed's items in its tree, and flattening each into cells that are named by their paths."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from sitefacts.lists.feeds.trees import TEXT
from sitefacts.lists.tables.cells import read_count
from sitefacts.lists.tables.headings import meaning_of, meaning_of_path, names_price
from sitefacts.lists.tables.rows import MAX_ROWS, Row, Table, text_of, too_large, unmatched
from sitefacts.values.lexicon import squash

Node = dict[str, Any]
Located = tuple[str, Any]  # a value, behind its path
Steps = tuple[str, ...]

_MAX_DEPTH = 6  # within an item
_SEARCH_DEPTH = 12
_SAMPLE = 12  # of a list's entries
_MOST_ENTRIES = 30  # of a list within an item
_MOST_PATHS = 3000
_MOST_COLUMNS = 5000
_STEP = re.compile(r"([^./\[\]]+)(?:\[(\d+)\])?")
_VARIANTS = re.compile(r"(?i)varia(?:nt|tion)|^(?:skus|product_?items|combinations|sizes|children)$")
_WRAPPERS = ("edges", "nodes", "node", "variant", "variation", "item")
_KINDS = ("@price_type", "@type", "@name", "@rel", "price_type", "priceType", "type", "kind")
_NAMES = ("name", "description", "item")
_CODES = ("id", "sku", "gtin", "handle", "mpn")
_SHARED = ("name", "description", "item", "brand", "url", "image", "currency", "unit", "tax", "handle", None)


class _Score(NamedTuple):
    kind: int  # how like items some objects are; 0 for not at all
    has_code: bool
    depth: int  # at which their names and prices lie within them


def follow(tree: Any, path: str, place: str = "") -> list[Located]:
    """All that a path such as `data.products` or `links[0].href` leads to."""
    found: list[Located] = [(place, tree)]
    for key, index in _STEP.findall(path.removeprefix("$")):
        if key != "*":
            found = list(_step(found, key))
        if index:
            found = list(_entries(found))[int(index) :][:1]
    return list(_entries(found))


def _entries(found: list[Located]) -> Iterator[Located]:
    for place, value in found:
        if isinstance(value, list):
            yield from ((f"{place}[{at}]", entry) for at, entry in enumerate(value))
        else:
            yield place, value


def _step(found: list[Located], key: str) -> Iterator[Located]:
    for place, node in _entries(found):
        if isinstance(node, dict):
            name = next((name for name in (key, key.rpartition(":")[2]) if name in node), None)
            if name is not None:
                yield f"{place}.{name}".lstrip("."), node[name]


def _follow_steps(tree: Any, steps: Steps) -> list[Located]:
    found: list[Located] = [("", tree)]
    for key in steps:
        found = list(_members(found)) if key == "*" else list(_step(found, key))
    return [(place, node) for place, node in _entries(found) if isinstance(node, dict)]


def _members(found: list[Located]) -> Iterator[Located]:
    for place, node in _entries(found):
        if isinstance(node, dict):
            yield from ((f"{place}.{key}".lstrip("."), value) for key, value in node.items())


def find_items(tree: Any, rule: str | None, wanted: list[str]) -> list[Located]:
    """The objects at the path `rule`, or else the most that look like items."""
    samples: dict[Steps, list[Node]] = {}
    _survey(tree, (), samples)
    if rule is not None:
        steps = tuple(
            key.rpartition(":")[2] for key, _ in _STEP.findall(rule.removeprefix("$")) if key != "*"
        )
        found = [each for each in follow(tree, rule) if isinstance(each[1], dict)]
        endings = [path for path in samples if steps and path[-len(steps) :] == steps]
        if found := found or (_follow_steps(tree, min(endings, key=len)) if endings else []):
            return found
        raise unmatched("items", rule, "paths", (".".join(path) for path in samples if path))
    names = frozenset(map(squash, wanted))
    scores = {path: _score(nodes, names) for path, nodes in samples.items() if not _is_variant(path, samples)}
    best = max((score.kind for score in scores.values()), default=0)
    rivals = {path: _follow_steps(tree, path) for path, score in scores.items() if score.kind == best > 0}
    rivals = {path: found for path, found in rivals.items() if not _is_part(path, rivals, scores)}
    return (
        rivals[max(rivals, key=lambda path: (len(rivals[path]), scores[path].has_code, -scores[path].depth))]
        if rivals
        else []
    )


def _survey(value: Any, path: Steps, samples: dict[Steps, list[Node]]) -> None:
    """Gather a few of the objects at each path. In an object keyed by ids, a star stands for the id."""
    if isinstance(value, list):
        for entry in value[:: len(value) // _SAMPLE + 1]:
            if isinstance(entry, dict):
                _survey(entry, path, samples)
    elif isinstance(value, dict) and len(path) <= _SEARCH_DEPTH and len(samples) < _MOST_PATHS:
        if len(nodes := samples.setdefault(path, [])) < _SAMPLE * 2:
            nodes.append(value)
        if value and all(isinstance(each, dict) and re.search(r"\d", key) for key, each in value.items()):
            _survey(list(value.values()), (*path, "*"), samples)
        else:
            for key, member in value.items():
                _survey(member, (*path, key), samples)


def _is_variant(path: Steps, samples: dict[Steps, list[Node]]) -> bool:
    """Whether the path leads into the variants of an item that has a name."""
    return any(
        _VARIANTS.search(key)
        and any(meaning_of(name).field in _NAMES for name in samples.get(path[:at], [{}])[0])
        for at, key in enumerate(path)
    )


def _is_part(path: Steps, rivals: dict[Steps, Any], scores: dict[Steps, _Score]) -> bool:
    """Whether it lies within an item that has its own name and price, as related products do."""
    return any(path[:at] in rivals and scores[path[:at]].depth == 0 for at in range(len(path)))


def _score(nodes: list[Node], wanted: frozenset[str]) -> _Score:
    columns = {column for node in nodes for row in rows_of("", node) for column in row.cells}
    depths: dict[str | None, int] = {}
    for column in sorted(columns, key=lambda column: -column.count(".")):
        depths[meaning_of_path(column).field] = column.count(".")
    named = {squash(column) for column in columns} & wanted
    name = min((depths[field] for field in _NAMES if field in depths), default=None)
    has_code = not depths.keys().isdisjoint(_CODES)
    is_priced = "price" in depths and (name is not None or has_code)
    kind = len(named) * 4 + (2 + (name is not None) if is_priced else name is not None and has_code)
    return _Score(kind, has_code, (name or 0) + depths.get("price", 0))


def as_table(items: list[Located]) -> Table:
    if len(items) > MAX_ROWS:
        raise too_large(f"{MAX_ROWS:,} items")
    return table_of([row for place, node in items for row in rows_of(place, node)])


def table_of(rows: list[Row]) -> Table:
    columns: dict[str, Any] = {}
    for row in rows:
        columns.update(row.cells)
    return Table(sorted(columns, key=lambda column: column.count("."))[:_MOST_COLUMNS], rows, is_feed=True)


def rows_of(place: str, node: Node) -> list[Row]:
    """One row, or one for each variant that has a price. A variant takes its name and brand from the item."""
    for key, value in node.items():
        if isinstance(value, list | dict) and _VARIANTS.search(key):
            variants = [
                (at, flatten(each), each) for at, each in _unwrapped(f"{place}.{key}".lstrip("."), value)
            ]
            if any(meaning_of_path(column).field == "price" for _, cells, _ in variants for column in cells):
                shared = flatten({name: each for name, each in node.items() if name != key})
                return [
                    _variant_row(at, cells | _selections(node, own), place, shared)
                    for at, cells, own in variants
                ]
    return [Row(place, flatten(node))]


def _unwrapped(place: str, value: Any) -> list[Located]:
    found = list(_entries([(place, value)]))
    while found and all(isinstance(node, dict) for _, node in found):
        key = next((key for key in found[0][1] if key.lower() in _WRAPPERS), None)
        if key is None or not isinstance(found[0][1][key], list | dict):
            return found
        found = list(_entries(list(_step(found, key))))
    return []


def _variant_row(place: str, cells: Node, parent: str, shared: Node) -> Row:
    origins = {}
    if any(meaning_of_path(column).field in _NAMES for column in shared):
        for column in [column for column in cells if meaning_of_path(column).field == "name"]:
            cells["variant"], origins["variant"] = cells.pop(column), f"{place}.{column}"
    has_code = any(meaning_of_path(column).field in _CODES for column in cells)
    for column, cell in shared.items():
        field = meaning_of_path(column).field
        if column not in cells and (field in _SHARED or (field == "id" and not has_code)):
            name = "handle" if field == "id" else column
            cells[name], origins[name] = cell, f"{parent}.{column}".lstrip(".")
    return Row(place, cells, origins=origins)


def _selections(item: Node, variant: Node) -> Node:
    """Wix names a variant's options by the numbers that the item gives them."""
    numbers = variant.get("optionsSelections")
    if not isinstance(numbers, list):
        return {}
    choices = [each for _, each in follow(item, "options.selections") if isinstance(each, dict)]
    chosen = [
        text_of(each.get("description") or each.get("value")) for each in choices if each.get("id") in numbers
    ]
    return {"options.selections": " / ".join(chosen)} if chosen else {}


def flatten(node: Node) -> Node:
    cells: Node = {}
    _flatten(node, "", cells, 0)
    return cells


def _flatten(node: Node, prefix: str, cells: Node, depth: int) -> None:
    for key, value in node.items():
        name = prefix[:-1] if key == TEXT and prefix else prefix + key
        if isinstance(value, str):
            if value := value.strip():
                cells[name] = value
        elif not isinstance(value, dict | list):
            if value is not None:
                cells[name] = value
        elif depth < _MAX_DEPTH:
            _flatten_entries(value, name, cells, depth + 1)


def _flatten_entries(value: Node | list[Any], name: str, cells: Node, depth: int) -> None:
    """An entry is named by its kind or its quantity, as in `prices[retail 10+]`, or else by its place."""
    is_list = isinstance(value, list)
    entries = value[:_MOST_ENTRIES] if isinstance(value, list) else [value]
    if plain := [
        entry for entry in entries if entry not in (None, "") and not isinstance(entry, dict | list)
    ]:
        cells[name] = plain
    seen: list[str] = []
    for entry in entries:
        if isinstance(entry, dict):
            label = _label(entry, name, is_list=is_list)
            count = seen.count(label)
            seen.append(label)
            if count and not label and not _is_of_prices(name):
                continue  # the first image, or category, will do
            step = " ".join(filter(None, (label, f"#{count + 1}" if count else "")))
            own = (
                {k: v for k, v in entry.items() if not _is_start(k)}
                if _is_of_prices(name) and label
                else entry
            )
            _flatten(own, f"{name}[{step}]." if step else f"{name}.", cells, depth)


@lru_cache(maxsize=1024)
def _is_of_prices(name: str) -> bool:
    last = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.rpartition(".")[2])
    return names_price(last) or bool(re.search("(?i)tier|break|staffel|offers", last))


def _label(entry: Node, name: str, *, is_list: bool) -> str:
    is_price = _is_of_prices(name)
    kinds = _KINDS if is_price and is_list else _KINDS[:4]
    parts = [entry[key] for key in kinds if isinstance(entry.get(key), str)][:1]
    if is_list and not is_price and isinstance(entry.get("name"), str) and "value" in entry:
        parts = [entry["name"]]
    if is_price:
        starts = (read_count(value) for key, value in entry.items() if _is_start(key))
        if (start := next(starts, None)) and (is_list or start > 1):
            parts.append(f"{start}+")
        codes = [value for key, value in entry.items() if meaning_of(key).field == "currency"]
        parts += [code for code in codes[:1] if is_list and not parts and isinstance(code, str)]
    return re.sub(r"[.\[\]]", " ", " ".join(parts))[:60]


@lru_cache(maxsize=1024)
def _is_start(key: str) -> bool:
    return meaning_of(key).field in ("break", "min_order") or squash(key) in (
        "quantity",
        "qty",
        "min",
        "from",
    )
