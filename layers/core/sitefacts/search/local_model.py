"""A sentence-embedding model in ONNX form, run on this machine."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from tokenizers import Tokenizer, Truncation

from sitefacts.domain.errors import EmbeddingError
from sitefacts.search.embedder import Vectors
from sitefacts.search.model_files import model_files
from sitefacts.settings.embedding import EmbeddingSettings


class LocalModel:
    def __init__(self, settings: EmbeddingSettings) -> None:
        # onnxruntime reads this as it loads. The call is for a program that has loaded it already.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        weights, tokenizer = model_files(settings)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
            self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise EmbeddingError(f"The model in {weights.parent} cannot be loaded: {error}") from error
        self._inputs = {given.name for given in self._session.get_inputs()}
        self._truncation = Truncation(settings.max_tokens)
        self._pooling = settings.pooling

    def count_tokens(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False, padding=None, truncation=None))

    def embed(self, texts: Sequence[str]) -> Vectors:
        # One text a call: a quantised model scales each batch as a whole, so a text's vector would
        # depend on its neighbours. It also spends nothing on padding.
        if len(texts) == 1:
            return self._embed_one(texts[0])[np.newaxis]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return np.stack(list(pool.map(self._embed_one, texts)))

    def _embed_one(self, text: str) -> Vectors:
        ids = np.array(
            [self._tokenizer.encode(text, padding=None, truncation=self._truncation).ids], np.int64
        )
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states: Vectors = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        if states.ndim == 1:  # the model pools by itself
            return states
        pooled: Vectors = states[0] if self._pooling == "cls" else states.mean(axis=0)
        return pooled
