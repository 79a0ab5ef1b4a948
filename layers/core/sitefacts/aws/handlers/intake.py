"""The upload trigger: each version of a manifest in S3 becomes one run, or one refusal."""

import posixpath
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import dropwhile, takewhile
from typing import Any, NamedTuple
from urllib.parse import unquote_plus

from sitefacts.aws.handlers.memory_limits import check_manifest_size, limited_entries, most_manifest_bytes
from sitefacts.aws.handlers.reports import write_report
from sitefacts.aws.handlers.runtime import Runtime
from sitefacts.aws.handlers.time_budget import OVERRUN_SECONDS
from sitefacts.aws.storage.buckets import UPLOADS, UploadedFiles, read_object
from sitefacts.aws.storage.clients import aws_errors, client
from sitefacts.domain.datasets import checked_name
from sitefacts.domain.digests import digest
from sitefacts.domain.errors import BadInput
from sitefacts.fetch.deadlines import ending_within
from sitefacts.manifests.reading import MAX_MANIFEST_BYTES, read_entries
from sitefacts.pipeline.core.datasets import save_settings
from sitefacts.pipeline.runs.advance import plan_open_runs
from sitefacts.pipeline.runs.inputs import located_input
from sitefacts.pipeline.runs.plan import start_run
from sitefacts.settings.dataset import Settings
from sitefacts.settings.fetch import FetchSettings
from sitefacts.storage.layout import Partition
from sitefacts.storage.protocols import Missing
from sitefacts.storage.rows import Rows
from sitefacts.storage.store import Store

_PREFIX = "manifests/"
_STEP_SECONDS = 10  # for planning and for dispatching. The ticks go on from there.


class Upload(NamedTuple):
    bucket: str
    key: str
    version: str
    time: str  # compact, as in the ids of runs

    @property
    def run_id(self) -> str:
        return f"{self.time}-upload-{digest(self.bucket, self.key, self.version)}"

    @property
    def dataset(self) -> str | None:
        folder, slash, _ = self.key.removeprefix(_PREFIX).partition("/")
        with suppress(BadInput):
            return checked_name(folder) if slash else None
        return None


def first_settings(environment: Mapping[str, str]) -> Settings:
    """What a dataset that an upload makes starts with: the defaults, and the stack's parameters."""
    fetch = FetchSettings(
        requests_per_second=float(environment["SITEFACTS_REQUESTS_PER_SECOND"]),
        allow_networks=environment.get("SITEFACTS_ALLOW_NETWORKS", "").replace(",", " ").split(),
    )
    return Settings(fetch=fetch)


def take_uploads(runtime: Runtime, event: dict[str, Any], settings: Settings) -> None:
    store = runtime.store
    for upload in unanswered_uploads(store, event):
        try:
            dataset = _start(store, upload, settings)
        except (BadInput, Missing) as error:
            runtime.log.warning("Manifest refused", dataset=upload.dataset, run=upload.run_id)
            refuse(store, upload, str(error))
            continue
        store.table.commit([_answered(store).put(upload.run_id, True)])
        runtime.log.info("Run started", dataset=dataset, run=upload.run_id)
        with ending_within(_STEP_SECONDS + OVERRUN_SECONDS):
            hosts = plan_open_runs(store, dataset, store.clock.now() + _STEP_SECONDS, secret=runtime.secret)
        runtime.dispatcher(dataset).dispatch_all(hosts, store.clock.now() + _STEP_SECONDS)


def unanswered_uploads(store: Store, event: dict[str, Any]) -> Iterator[Upload]:
    """Each version that the event names, after the earlier ones of its key whose events are still to come.

    S3 lists versions in the order of their sequencers, so they apply in that order however events arrive.
    """
    for record in event.get("Records", ()):
        bucket, named = record["s3"]["bucket"]["name"], record["s3"]["object"]
        key = unquote_plus(named["key"])
        if key.startswith(_PREFIX) and not key.endswith("/"):
            versions = _versions(bucket, key, named.get("versionId"))
            unanswered = takewhile(lambda upload: _answered(store).get(upload.run_id) is None, versions)
            yield from reversed(list(unanswered))


def refuse(store: Store, upload: Upload, why: str) -> None:
    write_report(upload.bucket, upload.dataset, upload.run_id, {"manifest": upload.key, "refused": why})
    store.table.commit([_answered(store).put(upload.run_id, False)])


def _answered(store: Store) -> Rows[bool]:
    """By the id of its run, whether an upload was taken."""
    return store.rows(Partition.UPLOADS, bool)


def _versions(bucket: str, key: str, newest: str | None) -> Iterator[Upload]:
    with aws_errors(f"list the versions of s3://{bucket}/{key}"):
        pages = client("s3").get_paginator("list_object_versions").paginate(Bucket=bucket, Prefix=key)
        listed = (each for page in pages for each in page.get("Versions", ()))
        own = takewhile(lambda each: each["Key"] == key, listed)
        for each in dropwhile(lambda each: newest not in (None, each["VersionId"]), own):
            yield Upload(bucket, key, each["VersionId"], f"{each['LastModified']:%Y%m%dT%H%M%S}")


def _start(store: Store, upload: Upload, settings: Settings) -> str:
    dataset = upload.dataset
    if dataset is None:
        raise BadInput(
            f"{upload.key} is in no dataset's folder. Upload it to {_PREFIX}DATASET/, where DATASET has up"
            " to 64 letters, digits, '-' and '_'."
        )
    limit = int(min(MAX_MANIFEST_BYTES, most_manifest_bytes()))
    data = read_object(upload.bucket, upload.key, limit, VersionId=upload.version)
    check_manifest_size(upload.key, data)
    files = UploadedFiles(upload.bucket)  # the function cannot be told the bucket that triggers it
    listed = limited_entries(upload.key, read_entries(data, upload.key))
    entries = located_input(listed, lambda file: _document_key(file, dataset, files))
    if store.datasets().get(dataset) is None:
        save_settings(store, dataset, settings)
    store = replace(store, files=files)
    start_run(store, dataset, upload.run_id, trigger=f"upload {upload.key}", entries=entries, refresh=True)
    return dataset


def _document_key(file: str, dataset: str, files: UploadedFiles) -> str:
    """The `file` column holds a key under uploads/, with or without that prefix."""
    key = posixpath.normpath(posixpath.join(UPLOADS, file.replace("\\", "/").removeprefix(UPLOADS)))
    if not key.startswith(UPLOADS):
        raise BadInput(f"The file {file!r} is not under {UPLOADS}.")
    # Any other folder may be that of a dataset which is yet to be made, since documents are uploaded first.
    folder, slash, _ = key.removeprefix(UPLOADS).partition("/")
    if folder != dataset and (slash or files.is_folder(key)):
        raise BadInput(f"The file {file!r} is not in this dataset's folder. Put it in {UPLOADS}{dataset}/.")
    return key
