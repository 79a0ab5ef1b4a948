import os
import subprocess
import sys

from testkit.template import template

# The import is stopped, so the real library never loads without the switch.
WATCH_IMPORTS = """
import importlib, os, pkgutil, sys
import sitefacts.aws.handlers, sitefacts.search

class Watcher:
    def find_spec(self, name, *_):
        if name == "onnxruntime":
            print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
            os._exit(0)

sys.meta_path.insert(0, Watcher())
for package in (sitefacts.aws.handlers, sitefacts.search):
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{package.__name__}.{module.name}")

from sitefacts.settings.embedding import EmbeddingSettings
sitefacts.search.embeddings.load_embedder(EmbeddingSettings())
"""


def test_telemetry_is_off_before_onnxruntime_loads():
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.check_output([sys.executable, "-c", WATCH_IMPORTS], env=environment, text=True) == "1\n"


def test_telemetry_is_off_in_every_function():
    assert template()["Globals"]["Function"]["Environment"]["Variables"]["ORT_DISABLE_TELEMETRY"] == "1"
