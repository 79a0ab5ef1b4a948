"""A deployed stack, found through its outputs."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from pathlib import Path

from botocore.exceptions import ClientError

from sitefacts.aws.storage.buckets import UPLOADS, S3Blobs, upload
from sitefacts.aws.storage.clients import aws_errors, client, error_code
from sitefacts.aws.storage.resources import Resources
from sitefacts.aws.storage.secrets import read_api_key
from sitefacts.documents.kinds import may_be_document, may_be_list
from sitefacts.domain.digests import digest
from sitefacts.domain.errors import BadInput
from sitefacts.pipeline.core.deployment import Progress
from sitefacts.storage.folder import DiskFiles
from sitefacts.storage.protocols import Missing
from sitefacts.storage.store import Store


class Stack:
    kind = "stack"

    def __init__(self, name: str) -> None:
        self.name = name
        self._documents: dict[str, Path] = {}  # by key: named by a manifest, and yet to be uploaded
        self._mirrored: list[str] = []  # the prefixes that are to hold nothing but those

    @cached_property
    def resources(self) -> Resources:
        cloudformation = client("cloudformation")
        with aws_errors(f"look up the stack {self.name}"):
            try:
                stack = cloudformation.describe_stacks(StackName=self.name)["Stacks"][0]
            except ClientError as error:
                if error_code(error) != "ValidationError":
                    raise
                region = cloudformation.meta.region_name
                raise BadInput(f"There is no stack named {self.name} in {region}.") from error
        resources = Resources.from_outputs(
            {output["OutputKey"]: output["OutputValue"] for output in stack.get("Outputs", ())}
        )
        if not (resources.table and resources.dispatch_function):
            raise BadInput(f"{self.name} is not a deployed sitefacts stack. It is {stack['StackStatus']}.")
        return resources

    @cached_property
    def _store(self) -> Store:
        store = self.resources.store()
        store.check_format()
        return store

    @property
    def webhook_url(self) -> str:
        return self.resources.webhook_url

    @property
    def address(self) -> dict[str, str]:
        return {"stack": self.name}

    def secret(self, name: str) -> str | None:
        return read_api_key(self.resources.api_keys, name)

    def exists(self) -> bool:
        return True

    def open(self, *, create: bool = False) -> Store:
        """A run opens it with `create` once its manifest has proved valid, so that is when documents go."""
        if create and self._documents:
            urls = [f"s3://{self.resources.manifest_bucket}/{key}" for key in self._documents]
            with ThreadPoolExecutor(8) as pool:
                list(pool.map(upload, self._documents.values(), urls))
            self._delete_vanished()
            self._documents.clear()
        return self._store

    def _delete_vanished(self) -> None:
        bucket = S3Blobs(self.resources.manifest_bucket)
        while self._mirrored:
            for key in [blob.key for blob in bucket.list(self._mirrored.pop())]:
                if key not in self._documents:
                    bucket.delete(key)

    def open_unchanged(self, *, create: bool = False) -> Store:
        return self.resources.store()

    def file_name(self, dataset: str, path: Path) -> str:
        _, named, rest = f"/{path.as_posix()}".rpartition(f"/{UPLOADS}")
        if named and not path.exists():
            return UPLOADS + rest  # the manifest was written for the stack
        name = path.resolve().name if path.is_dir() else path.name
        key = f"{UPLOADS}{dataset}/{digest(str(path.resolve().parent))}/{name}"
        if path.is_file():
            self._documents[key] = path
        elif path.is_dir():
            self._note_folder(key, path)
        return key

    def keep_file(self, dataset: str, source_id: str, name: str, body: bytes) -> None:
        S3Blobs(self.resources.manifest_bucket).put(name, body)

    def _note_folder(self, key: str, folder: Path) -> None:
        try:
            listing = DiskFiles().list(str(folder))
        except Missing as error:
            raise BadInput(str(error)) from error
        paths = [path for path in listing.paths if may_be_document(path) or may_be_list(path)]
        self._documents |= {f"{key}/{path}": folder / path for path in paths}
        if paths and "unreadable" not in listing.left_out:
            self._mirrored.append(f"{key}/")

    def starting(self, dataset: str, request: str, new_id: str) -> AbstractContextManager[str]:
        return nullcontext(new_id)  # the stack goes on by itself with a run whose command has stopped

    def carry_out(self, dataset: str, run_id: str, progress: Progress) -> None:
        from sitefacts.aws.client.wait import follow_run

        follow_run(self.resources, self._store, dataset, run_id, progress)
        self.publish(dataset, progress)

    def publish(self, dataset: str, progress: Progress) -> None:
        from sitefacts.aws.client.wait import follow_publication

        follow_publication(self.resources, self._store, dataset, progress)
