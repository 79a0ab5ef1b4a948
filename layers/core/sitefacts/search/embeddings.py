"""Text to vectors, by a local model or an endpoint."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from sitefacts.domain.errors import EmbeddingError, needs_extra
from sitefacts.search.embedder import Embedder, Vectors
from sitefacts.settings.embedding import EmbeddingSettings


@lru_cache(maxsize=4)
def load_embedder(settings: EmbeddingSettings) -> Embedder:
    if settings.base_url:
        from sitefacts.search.endpoint_model import EndpointModel

        return EndpointModel(settings.base_url, settings.model)
    with needs_extra("search"):
        from sitefacts.search.local_model import LocalModel

        return LocalModel(settings)


def embed_passages(settings: EmbeddingSettings, texts: Sequence[str]) -> Vectors:
    return _unit_vectors(settings, [settings.passage_prefix + text for text in texts])


def embed_query(settings: EmbeddingSettings, text: str) -> Vectors:
    vector: Vectors = _unit_vectors(settings, [settings.query_prefix + text])[0]
    return vector


def _unit_vectors(settings: EmbeddingSettings, texts: Sequence[str]) -> Vectors:
    vectors = load_embedder(settings).embed(texts)
    lengths: Vectors = np.linalg.norm(vectors, axis=1, keepdims=True)
    if len(vectors) != len(texts) or not (np.isfinite(lengths).all() and lengths.all()):
        raise EmbeddingError(f"The model {settings.model} gave empty, missing or invalid vectors.")
    return vectors / lengths
