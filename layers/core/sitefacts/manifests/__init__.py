"""Manifests: the lists of sources that people keep, in the formats that they keep them in."""

from sitefacts.manifests.reading import MAX_MANIFEST_BYTES, read_entries, read_listed, read_manifest
from sitefacts.manifests.writing import write_manifest

__all__ = ["MAX_MANIFEST_BYTES", "read_entries", "read_listed", "read_manifest", "write_manifest"]
