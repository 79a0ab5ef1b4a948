"""Which model turns text into vectors."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, model_validator

from sitefacts.settings.section import Section

KEY_VARIABLE = "SITEFACTS_EMBEDDING_API_KEY"


class EmbeddingSettings(Section):
    # A model on the Hugging Face Hub, a folder that holds one, or its name at `base_url`.
    model: str = Field("Xenova/all-MiniLM-L6-v2", min_length=1)
    # An OpenAI-compatible endpoint, whose key comes from KEY_VARIABLE.
    base_url: str | None = Field(None, pattern=r"^https?://[^/\s]")
    file: str | None = None  # the ONNX file, where it has none of the usual names
    pooling: Literal["mean", "cls"] = "mean"
    max_tokens: int = Field(256, ge=64, le=8192)
    query_prefix: str = ""
    passage_prefix: str = ""

    @model_validator(mode="before")
    @classmethod
    def _anchor_folder(cls, table: Any) -> Any:
        """The settings are saved for readers, who may start from another folder."""
        model = table.get("model") if isinstance(table, dict) and not table.get("base_url") else None
        if isinstance(model, str) and model and Path(model).is_dir():
            return table | {"model": str(Path(model).resolve())}
        return table
