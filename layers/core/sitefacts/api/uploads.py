"""Plans for what somebody else has typed or sent. None of them reads a file of this machine."""

import re
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO

from sitefacts.api.adding import Plan
from sitefacts.api.dataset import Dataset
from sitefacts.api.runs import Run
from sitefacts.domain.errors import BadInput
from sitefacts.domain.readable_ids import file_id
from sitefacts.domain.retrieval import MAX_DOCUMENT_BYTES
from sitefacts.laptop.deployment import Laptop
from sitefacts.laptop.uploads import is_upload, upload_name
from sitefacts.pipeline.core.deployment import Progress, silent
from sitefacts.storage.folder import disk_errors

__all__ = ["MAX_UPLOAD_BYTES", "Proposal"]

MAX_UPLOAD_BYTES = MAX_DOCUMENT_BYTES

_NAME_CHARS = 50  # at four bytes each, a name still fits every file system
_HOST = re.compile(r"[\w-]+(\.[\w-]+)+(:\d+)?($|[/?#])")
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)  # on Windows


@dataclass
class Proposal:
    """An address or an uploaded file on its way into a dataset. Nothing is stored before `start`."""

    dataset: Dataset
    title: str  # the address, or the file's name
    wanted_id: str | None = None
    plan: Plan | None = None
    _folder: TemporaryDirectory[str] | None = field(default=None, repr=False)

    @classmethod
    def of_address(cls, dataset: Dataset, typed: str, id: str | None = None) -> "Proposal":
        if typed.lower().startswith(("http://", "https://")):
            return cls(dataset, typed, id)
        if not _HOST.match(typed):
            raise BadInput("Give a web address, such as shop.example/valves. For a file, upload it.")
        return cls(dataset, f"https://{typed}", id)

    @classmethod
    def of_upload(cls, dataset: Dataset, name: str, content: IO[bytes], id: str | None = None) -> "Proposal":
        body, name = content.read(MAX_UPLOAD_BYTES + 1), _plain_name(name)
        if len(body) > MAX_UPLOAD_BYTES:
            raise BadInput(f"That is too large. A file may have up to {MAX_UPLOAD_BYTES >> 20} MB.")
        folder = TemporaryDirectory(prefix="sitefacts-")
        with disk_errors(Path(folder.name)):
            Path(folder.name, name).write_bytes(body)
        return cls(dataset, name, id or _earlier_id(dataset, name), _folder=folder)

    @property
    def is_upload(self) -> bool:
        return self._folder is not None

    def make_plan(self, progress: Progress = silent) -> None:
        given = str(self._staged) if self.is_upload else self.title
        plan = self.dataset.plan(given, id=self.wanted_id, progress=progress)
        if any(row.get("file") not in (None, str(self._staged)) for row in plan.sources):
            raise BadInput(
                "An uploaded manifest cannot name files. Upload each by itself, or use `sitefacts add`."
            )
        self.plan = plan

    def start(self) -> Run:
        if self.plan is None:
            raise BadInput("There is no plan to carry out.")
        deployment, plan = self.dataset.deployment, self.plan
        # A stack copies the file into its own bucket.
        if isinstance(deployment, Laptop) and self._staged and any(row.get("file") for row in plan.sources):
            source_id = plan.sources[0]["id"]
            name = upload_name(self.dataset.name, source_id, self.title)
            deployment.open(create=True)
            deployment.keep_file(self.dataset.name, source_id, name, self._staged.read_bytes())
            kept = {"file": str(deployment.folder / name)}
            additions = [
                each.model_copy(
                    update={"sources": [row | kept if row.get("file") else row for row in each.sources]}
                )
                for each in plan.additions
            ]
            plan = plan.model_copy(update={"additions": additions})
        return self.dataset.start_adding(plan)

    def discard(self) -> None:
        if self._folder:
            self._folder.cleanup()

    @property
    def _staged(self) -> Path | None:
        return Path(self._folder.name, self.title).resolve() if self._folder else None


def _plain_name(sent: str) -> str:
    """The last part of a file's name, with nothing that a file system would act on."""
    name = PurePosixPath(re.sub(r"[^\w .()+-]", "_", re.split(r"[/\\]", sent)[-1]).strip(". ") or "file")
    plain = name.stem[:_NAME_CHARS] + name.suffix[:10]
    return f"_{plain}" if _DEVICE.match(plain) else plain


def _earlier_id(dataset: Dataset, name: str) -> str | None:
    """Of the source that an upload of this name has made, so that the new file takes the old one's place."""
    if not dataset.exists():
        return None
    store = dataset.store
    ids = dict.fromkeys([file_id(name), *(row.name for row in store.lists(dataset.name).scan())])
    for row in store.sources(dataset.name).get_many(list(ids)).values():
        if is_upload(dataset.name, row.value.spec.file or "", name):
            return row.name
    return None
