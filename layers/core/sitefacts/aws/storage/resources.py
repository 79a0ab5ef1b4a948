"""What a deployed stack is made of, and the store in it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Self

from sitefacts.aws.storage.buckets import S3Blobs, UploadedFiles
from sitefacts.aws.storage.clients import client
from sitefacts.aws.storage.queues import SqsQueue
from sitefacts.aws.storage.table import DynamoTable
from sitefacts.aws.storage.write_pace import WritePace
from sitefacts.storage.parallel import in_parallel
from sitefacts.storage.store import Store


@dataclass(frozen=True)
class Resources:
    """A function is told only of those that its role may use."""

    table: str
    evidence_bucket: str
    manifest_bucket: str = ""
    work_queue: str = ""
    urgent_queue: str = ""
    dead_letter_queue: str = ""
    event_bus: str = ""
    api_keys: str = ""
    dispatch_function: str = ""
    indexer_function: str = ""
    webhook_url: str = ""
    render_queue: str = ""  # only a stack with a render function has one

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> Self:
        return cls(*(environment.get(f"SITEFACTS_{field.name.upper()}", "") for field in fields(cls)))

    @classmethod
    def from_outputs(cls, outputs: Mapping[str, str]) -> Self:
        return cls(*(outputs.get(field.name.title().replace("_", ""), "") for field in fields(cls)))

    def store(self) -> Store:
        return Store(
            DynamoTable(client("dynamodb"), self.table, WritePace()),
            S3Blobs(self.evidence_bucket),
            UploadedFiles(self.manifest_bucket),
            SqsQueue(self.dead_letter_queue),
            map=in_parallel,
        )
