"""The embedding model and its key, where the corpus looks for them on a laptop: in the environment."""

import os
from pathlib import Path

import tantivy

from sitefacts.aws.handlers.runtime import Runtime
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.settings.embedding import KEY_VARIABLE


def provide_embedding(runtime: Runtime, dataset: str) -> None:
    search_layer = Path(tantivy.__file__).parents[2]
    os.environ["SITEFACTS_MODELS"] = str(search_layer / "models")
    if saved_settings(runtime.store, dataset).embedding.base_url:
        os.environ[KEY_VARIABLE] = runtime.secret(KEY_VARIABLE) or ""
