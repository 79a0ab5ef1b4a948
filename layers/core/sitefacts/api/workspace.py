"""What a program that keeps a whole store open needs beside its datasets' own methods."""

from sitefacts.api import arguments
from sitefacts.api.dataset import Dataset
from sitefacts.documents.document import Document
from sitefacts.laptop.deployment import Laptop
from sitefacts.laptop.run_locks import is_worked_on
from sitefacts.pipeline.core.derived import stored_document
from sitefacts.pipeline.core.records import find_source

__all__ = ["Document", "dataset_names", "document_of", "has_open_run", "is_attended", "why_unanswered"]


def dataset_names(dataset: Dataset) -> list[str]:
    """Of all that are in the same store or stack."""
    deployment = dataset.deployment
    return [row.name for row in deployment.open().datasets().scan()] if deployment.exists() else []


def has_open_run(dataset: Dataset) -> bool:
    return dataset.store.has_open_run(dataset.name)


def is_attended(dataset: Dataset) -> bool:
    """Whether anything carries out its open runs. A stack always does; on a laptop, a command can stop."""
    deployment = dataset.deployment
    if dataset.background.working or not isinstance(deployment, Laptop):
        return True
    return is_worked_on(deployment.folder, dataset.name)


def document_of(dataset: Dataset, source_id: str) -> Document | None:
    """A source's text as search has it. None if it has none, or that is lost."""
    store = dataset.store
    accepted = find_source(store, dataset.name, arguments.text("id", source_id)).value.accepted
    return stored_document(store, accepted.document) if accepted and accepted.document else None


def why_unanswered(
    dataset: Dataset, query: str, groups: list[str], where: dict[str, list[str]]
) -> str | None:
    """The reason for which `ask` would say "unknown" before it came to a model, which is not asked."""
    from sitefacts.pipeline.search import queries

    return queries.why_unanswered(dataset.store, dataset.name, query, groups=groups, where=where)
