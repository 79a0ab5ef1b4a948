"""What the parts of one `Dataset` share."""

from dataclasses import dataclass, field

from sitefacts.api.background import Background
from sitefacts.pipeline.core.deployment import Deployment
from sitefacts.storage.store import Store


@dataclass(frozen=True)
class Connection:
    name: str  # the dataset's
    deployment: Deployment
    background: Background = field(default_factory=Background)

    @property
    def store(self) -> Store:
        """Raises BadInput if no run has made this dataset yet."""
        store = self.deployment.open()
        store.dataset(self.name)
        return store
