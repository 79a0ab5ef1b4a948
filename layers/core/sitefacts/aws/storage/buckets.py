"""Blobs, uploaded documents and exports in S3."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from botocore.exceptions import ClientError

from sitefacts.aws.storage.clients import aws_errors, client, error_code
from sitefacts.documents.kinds import kind_by_name
from sitefacts.domain.errors import BadInput, StoreError
from sitefacts.domain.folders import Listing, is_hidden
from sitefacts.storage.protocols import Blob, Missing

UPLOADS = "uploads/"


def read_object(bucket: str, key: str, limit: int | None = None, **options: Any) -> bytes:
    """At most `limit` + 1 bytes. Raises Missing."""
    with aws_errors(f"read s3://{bucket}/{key}"):
        try:
            reply = client("s3").get_object(Bucket=bucket, Key=key, **options)
        except ClientError as error:
            if error_code(error) in ("NoSuchKey", "NoSuchVersion", "KeyTooLongError"):
                raise Missing(f"There is no s3://{bucket}/{key}.") from error
            raise
        with closing(reply["Body"]) as body:
            data: bytes = body.read(None if limit is None or reply["ContentLength"] <= limit else limit + 1)
            return data


class S3Blobs:
    def __init__(self, bucket: str) -> None:
        self.bucket = bucket

    def put(self, key: str, data: bytes) -> None:
        with aws_errors(f"write s3://{self.bucket}/{key}"):
            client("s3").put_object(Bucket=self.bucket, Key=key, Body=data)

    def get(self, key: str) -> bytes:
        return read_object(self.bucket, key)

    def size(self, key: str) -> int:
        with aws_errors(f"read s3://{self.bucket}/{key}"):
            try:
                return int(client("s3").head_object(Bucket=self.bucket, Key=key)["ContentLength"])
            except ClientError as error:
                if error_code(error) == "404":  # the reply to HEAD has no body to name a code in
                    raise Missing(f"There is no s3://{self.bucket}/{key}.") from error
                raise

    def delete(self, key: str) -> None:
        with aws_errors(f"delete s3://{self.bucket}/{key}"):
            client("s3").delete_object(Bucket=self.bucket, Key=key)

    def list(self, prefix: str) -> Iterator[Blob]:
        with aws_errors(f"list s3://{self.bucket}/{prefix}"):
            for page in (
                client("s3").get_paginator("list_objects_v2").paginate(Bucket=self.bucket, Prefix=prefix)
            ):
                for each in page.get("Contents", ()):
                    yield Blob(each["Key"], each["LastModified"].timestamp())


class UploadedFiles:
    def __init__(self, bucket: str) -> None:
        self.bucket = bucket

    def read(self, name: str, limit: int) -> bytes:
        if not name.startswith(UPLOADS):
            raise Missing(f"On a stack, a file is a key under {UPLOADS}, and {name} is not.")
        return read_object(self.bucket, name, limit)

    @property
    def is_reachable(self) -> bool:
        return bool(self.bucket)

    def is_folder(self, name: str) -> bool:
        """A name with a document's ending costs no request."""
        return kind_by_name(name) is None and self._first_key(f"{name}/") is not None

    def list(self, folder: str) -> Listing:
        self._check_exists(folder)
        listing = Listing()
        for blob in S3Blobs(self.bucket).list(f"{folder}/"):
            path = blob.key.removeprefix(f"{folder}/")
            if any(map(is_hidden, path.split("/"))):
                listing.leave_out("hidden", path)
            elif not blob.key.endswith("/"):  # as the S3 console marks a folder
                listing.paths.append(path)
        return listing

    def holds(self, folder: str, name: str) -> bool:
        if self._first_key(name) == name:
            return True
        self._check_exists(folder)
        return False

    def _check_exists(self, folder: str) -> None:
        if not folder.startswith(UPLOADS) or self._first_key(f"{folder}/") is None:
            raise Missing(f"There is nothing in s3://{self.bucket}/{folder}/.")

    def _first_key(self, prefix: str) -> str | None:
        with aws_errors(f"list s3://{self.bucket}/{prefix}"):
            reply = client("s3").list_objects_v2(Bucket=self.bucket, Prefix=prefix, MaxKeys=1)
        return next((each["Key"] for each in reply.get("Contents", ())), None)


def split_url(url: str) -> tuple[str, str]:
    """The bucket and the key. Raises BadInput, so a caller can check the address before making the file."""
    bucket, _, key = url.removeprefix("s3://").partition("/")
    if not (url.startswith("s3://") and bucket and key) or key.endswith("/"):
        raise BadInput(f"{url} does not name an object. Write s3://BUCKET/KEY.")
    return bucket, key


def upload(path: Path, url: str) -> None:
    """The object appears whole or not at all."""
    from boto3.exceptions import S3UploadFailedError
    from boto3.s3.transfer import S3Transfer

    bucket, key = split_url(url)
    with aws_errors(f"write {url}"), S3Transfer(client("s3")) as transfer:
        try:
            transfer.upload_file(str(path), bucket, key)
        except S3UploadFailedError as error:
            raise StoreError(f"Cannot write {url}: {error.__context__ or error}") from error
