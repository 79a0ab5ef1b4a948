"""An embedding model behind an OpenAI-compatible endpoint."""

import os
import time
from collections.abc import Sequence

import httpx
import msgspec
import numpy as np

from sitefacts.domain.errors import EmbeddingError
from sitefacts.domain.urls import masked
from sitefacts.search.embedder import Vectors
from sitefacts.settings.embedding import KEY_VARIABLE

_BATCH = 32  # the most that common self-hosted servers take
_RETRY_DELAYS = (0.5, 2.0, 8.0)


class _Embedding(msgspec.Struct):
    embedding: list[float]
    index: int = 0  # some services leave out a zero, and some every index


class _Reply(msgspec.Struct):
    data: list[_Embedding]


class EndpointModel:
    def __init__(self, base_url: str, name: str) -> None:
        self._url = f"{base_url.rstrip('/')}/embeddings"
        self._name = name
        self._client = httpx.Client(timeout=60)

    def count_tokens(self, text: str) -> int:
        """The endpoint's tokenizer is unknown. This errs high: English has about four bytes to a token."""
        return -(-len(text.encode()) * 2 // 7)

    def embed(self, texts: Sequence[str]) -> Vectors:
        batches = (texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH))
        rows = [row for batch in batches for row in self._embed_batch(batch)]
        if len({len(row) for row in rows}) != 1:
            raise self._error("gave vectors of different lengths")
        return np.array(rows, np.float32)

    def _embed_batch(self, texts: Sequence[str]) -> list[list[float]]:
        try:
            reply = msgspec.json.decode(self._post(texts), type=_Reply)
        except msgspec.DecodeError as error:
            raise self._error("did not answer with embeddings") from error
        rows = sorted(reply.data, key=lambda row: row.index)
        if [row.index for row in rows] not in (list(range(len(texts))), [0] * len(texts)):
            raise self._error("did not give one vector for each text")
        return [row.embedding for row in rows]

    def _post(self, texts: Sequence[str]) -> bytes:
        key = os.environ.get(KEY_VARIABLE, "").strip()
        headers = {b"Authorization": f"Bearer {key}".encode()} if key else {}
        for delay in (0, *_RETRY_DELAYS):
            time.sleep(delay)
            try:
                response = self._client.post(
                    self._url, json={"model": self._name, "input": list(texts)}, headers=headers
                )
            except httpx.TransportError as error:
                problem = f"could not be reached ({type(error).__name__})"
                continue
            if response.is_success:
                return response.content
            # The body is left out: some services repeat the key in it.
            problem = f"answered {response.status_code}; check the model's name and {KEY_VARIABLE}"
            if response.status_code != 429 and not response.is_server_error:
                break
        raise self._error(problem)

    def _error(self, problem: str) -> EmbeddingError:
        return EmbeddingError(f"The embedding endpoint {masked(self._url)} {problem}.")
