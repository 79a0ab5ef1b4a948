"""Finding an embedding model's files. A layer's build uses it, so it imports nothing that runs a model."""

import os
from collections.abc import Sequence
from pathlib import Path

from sitefacts.domain.errors import EmbeddingError
from sitefacts.settings.embedding import EmbeddingSettings

_TOKENIZER = "tokenizer.json"
_USUAL_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
# So that every laptop and every build of a stack gives a text the same vector.
_REVISIONS = {"Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9"}


def model_files(settings: EmbeddingSettings) -> tuple[Path, Path]:
    """The weights and the tokenizer: from a folder, from one under SITEFACTS_MODELS, or from the Hub."""
    names = (settings.file,) if settings.file else _USUAL_FILES
    folders = [Path(settings.model).expanduser()]
    if shipped := os.environ.get("SITEFACTS_MODELS"):
        folders.append(Path(shipped, settings.model))
    for folder in filter(Path.is_dir, folders):
        weights = next((folder / name for name in names if (folder / name).is_file()), None)
        if weights is None or not (folder / _TOKENIZER).is_file():
            raise EmbeddingError(f"The model folder {folder} needs {_TOKENIZER} and {' or '.join(names)}.")
        return weights, folder / _TOKENIZER
    return _from_hub(settings.model, names), _from_hub(settings.model, (_TOKENIZER,))


def _from_hub(model: str, names: Sequence[str]) -> Path:
    """The first of `names` that the model has. What is downloaded is kept, and never replaced."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = (
        "1"  # or its requests would name the libraries that are installed
    )
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    revision = _REVISIONS.get(model)
    problem = f'The embedding model "{model}" is not a folder here and could not be downloaded'
    try:
        for name in names:
            if isinstance(cached := try_to_load_from_cache(model, name, revision=revision), str):
                return Path(cached)
        for name in names:
            try:
                return Path(hf_hub_download(model, name, revision=revision))
            except errors.RemoteEntryNotFoundError:
                continue
    except Exception as error:  # the client lets the errors of its HTTP library through
        raise EmbeddingError(
            f"{problem} ({type(error).__name__}). Check the network, its name and `file`."
        ) from error
    raise EmbeddingError(f"{problem}: it has no {' or '.join(names)}. Name its ONNX file in `file`.")
