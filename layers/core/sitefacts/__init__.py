"""Turn reviewed web pages and PDFs into a dataset you can refresh, audit and search."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sitefacts.version import __version__

if TYPE_CHECKING:
    from sitefacts.api import Dataset, open_dataset
    from sitefacts.domain.errors import BadInput, SitefactsError
    from sitefacts.domain.verdicts import Extraction
    from sitefacts.extraction.extractor import extract
    from sitefacts.lists.extractor import extract_list
    from sitefacts.search.citations import check_citations

__all__ = [
    "BadInput",
    "Dataset",
    "Extraction",
    "SitefactsError",
    "__version__",
    "check_citations",
    "extract",
    "extract_list",
    "open_dataset",
]

# Each name is imported on first use, so that a command or a Lambda loads only what it needs.
_HOMES = {
    "BadInput": "domain.errors",
    "Dataset": "api",
    "Extraction": "domain.verdicts",
    "SitefactsError": "domain.errors",
    "check_citations": "search.citations",
    "extract": "extraction.extractor",
    "extract_list": "lists.extractor",
    "open_dataset": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sitefacts' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"sitefacts.{_HOMES[name]}"), name)
    return globals()[name]
