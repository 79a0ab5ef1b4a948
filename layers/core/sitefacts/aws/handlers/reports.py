"""Reports, written beside the manifests that they answer."""

from typing import Any

import msgspec

from sitefacts.aws.storage.buckets import S3Blobs


def write_report(bucket: str, dataset: str | None, run_id: str, report: dict[str, Any]) -> str:
    """Gives its key."""
    key = "/".join(filter(None, ["reports", dataset, f"{run_id}.json"]))
    encoded = msgspec.json.encode({"dataset": dataset, "run": run_id} | report)
    S3Blobs(bucket).put(key, msgspec.json.format(encoded) + b"\n")
    return key
