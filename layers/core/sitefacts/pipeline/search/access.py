"""Who may see a source, and which labels a caller asks for. It is cheap to import."""

from collections.abc import Iterable, Mapping, Set

from sitefacts.domain.errors import BadInput
from sitefacts.domain.sources import Source
from sitefacts.manifests.columns import column_of
from sitefacts.pipeline.search.index_state import indexed_document
from sitefacts.search.access import Access, Labels

# For each label, the value or the values that will do.
Where = Mapping[str, str | Iterable[str]]

MAX_WHERE_VALUES = 1000


def checked_access(groups: Iterable[str] | None, where: Where | None = None) -> Access:
    names = _texts(groups or ())
    if names is None:
        raise BadInput("Groups must be a list of names.")
    return Access(names, _checked_labels({} if where is None else where))


def group_rules(source: Source) -> list[tuple[str, ...]]:
    """A reader needs a group of each. Old text keeps its own rule while its replacement is failing."""
    former = source.accepted.former_groups if source.accepted else ()
    return [rule for rule in (source.spec.groups, former) if rule]


def is_open_to(source: Source, groups: Set[str]) -> bool:
    return not any(map(groups.isdisjoint, group_rules(source)))


def may_find(source: Source, access: Access) -> bool:
    """Whether a search may give its passages."""
    is_searchable = indexed_document(source) is not None
    return is_searchable and is_open_to(source, access.groups) and access.wants(source.spec.labels)


def _checked_labels(where: object) -> Labels:
    if not isinstance(where, Mapping):
        raise BadInput('where must be a dictionary such as {"supplier": "acme"}.')
    labels: dict[str, frozenset[str]] = {}
    for given, wanted in where.items():
        name = column_of(_encodable(given)) if isinstance(given, str) else ""
        values = _texts(wanted)
        if not name or not values or "" in values:
            raise BadInput(
                f"In where, a label needs a name, and a text or a list of texts: not {given!r:.80} "
                f"with {wanted!r:.80}."
            )
        labels[name] = labels.get(name, frozenset()) | values
    if sum(map(len, labels.values())) > MAX_WHERE_VALUES:
        raise BadInput(f"where may have at most {MAX_WHERE_VALUES:,} values.")
    return tuple(sorted(labels.items()))


def _texts(given: object) -> frozenset[str] | None:
    """One text or several. None for anything else."""
    if isinstance(given, Mapping) or not isinstance(given, Iterable):
        return None
    texts = [given] if isinstance(given, str) else list(given)
    return frozenset(map(_encodable, texts)) if all(isinstance(text, str) for text in texts) else None


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()
