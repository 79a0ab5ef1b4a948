"""An index's vectors by themselves, from which another index is made without embedding its texts again."""

from collections.abc import Iterable
from typing import Self

import msgspec
import numpy as np

from sitefacts.search.index import Identity

_DIGEST = np.dtype("<u8")


class SavedVectors(msgspec.Struct, frozen=True):
    identity: Identity
    digests: bytes  # of the embedded texts, ascending
    rows: bytes  # in the same order, as the vector file has them

    @classmethod
    def of(cls, identity: Identity, vectors: Iterable[tuple[int, np.void]]) -> Self:
        rows = {digest: row.tobytes() for digest, row in vectors}
        digests = sorted(rows)
        return cls(identity, np.array(digests, _DIGEST).tobytes(), b"".join(map(rows.__getitem__, digests)))

    def fit(self, identity: Identity) -> bool:
        """Whether they are whole, and by the model of that index."""
        made_by = self.identity.settings, self.identity.dimensions
        is_whole = len(self.rows) * _DIGEST.itemsize == len(self.digests) * identity.row_type.itemsize
        return is_whole and made_by == (identity.settings, identity.dimensions)

    def get(self, digest: int) -> np.void | None:
        digests = np.frombuffer(self.digests, _DIGEST)
        at = int(digests.searchsorted(np.uint64(digest)))
        if at == len(digests) or int(digests[at]) != digest:
            return None
        row: np.void = np.frombuffer(self.rows, self.identity.row_type)[at]
        return row
