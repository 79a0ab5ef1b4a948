"""What every part of the demo needs: a dataset of its own, and runs on it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from sitefacts.api import BadInput, Dataset, open_dataset

if TYPE_CHECKING:
    from sitefacts.api.results import RunSummary

ID_PREFIX = "demo:"

_SETTINGS = """\
[fetch]
allow_networks = ["127.0.0.1/32"]
requests_per_second = 50

[retry]
first_delay_seconds = 0.1

[datasets.{name}]
{table}
"""


@dataclass(frozen=True)
class Stage:
    store: Path
    scratch: Path

    def dataset(self, name: str, table: str = "") -> Dataset:
        """`table` is the dataset's own settings, as TOML. A dataset with a user's sources is refused."""
        config = self.scratch / f"{name}.toml"
        config.write_text(_SETTINGS.format(name=name, table=table), encoding="utf-8")
        dataset = open_dataset(name, store=self.store, config=config)
        if dataset.exists() and any(not record["id"].startswith(ID_PREFIX) for record in dataset.records()):
            raise BadInput(
                f"The dataset {name} in {self.store} holds your own sources. Give another --store."
            )
        return dataset

    def observe(self, dataset: Dataset, urls: dict[str, str]) -> RunSummary:
        return dataset.run([{"id": ID_PREFIX + name, "url": url} for name, url in urls.items()], refresh=True)
