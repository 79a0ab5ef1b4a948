"""Where the embedding model's files come from."""

import re
import runpy
import sys
from pathlib import Path

import huggingface_hub

COPY_MODEL = Path(__file__).parents[2] / "layers" / "copy_model.py"


def test_the_build_copies_one_revision_and_needs_nothing_that_runs_a_model(tmp_path, monkeypatch):
    revisions = set()

    def download(model, name, revision=None):
        revisions.add(revision)
        (file := tmp_path / Path(name).name).touch()
        return file

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    for name in [name for name in sys.modules if name.startswith("sitefacts.search.")]:
        monkeypatch.delitem(sys.modules, name)
    for library in ("numpy", "onnxruntime", "tantivy", "tokenizers"):
        monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.setattr(sys, "argv", ["copy_model.py", str(tmp_path / "models")])

    runpy.run_path(str(COPY_MODEL))

    copied = {file.name for file in (tmp_path / "models").rglob("*") if file.is_file()}
    assert copied == {"model_quantized.onnx", "tokenizer.json"}
    [revision] = revisions
    assert re.fullmatch("[0-9a-f]{40}", revision)
