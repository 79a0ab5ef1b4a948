"""The Python API, and the only way into the product for the command line, the console and the demo.

`Dataset` is in `dataset`, and each larger subject has a module of its own, which is loaded on first use.
"""

from sitefacts.api.dataset import DEFAULT_STORE, Dataset, open_dataset
from sitefacts.domain.errors import BadInput, MissingExtra, SitefactsError, needs_extra
from sitefacts.pipeline.core.deployment import Progress
from sitefacts.pipeline.core.records import Json

__all__ = [
    "DEFAULT_STORE",
    "BadInput",
    "Dataset",
    "Json",
    "MissingExtra",
    "Progress",
    "SitefactsError",
    "needs_extra",
    "open_dataset",
]
