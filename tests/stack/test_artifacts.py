"""What MiniStack does not check, since it runs functions beside packages of its own."""

import subprocess

import pytest

from testkit.template import functions
from tests.stack.emulator import ROOT, tool

pytestmark = pytest.mark.stack

LAMBDA_LIMIT_BYTES = 250 * 2**20

# What each function may import only when it first needs it.
LATE_IMPORTS = {
    "WorkerFunction": "babel.numbers sitefacts.lists.reader jsonschema_rs pypdfium2 trafilatura"
    " sitefacts.pipeline.reading.documents"
    " sitefacts.pipeline.paid.pages sitefacts.pipeline.worker.services",
    "ManifestFunction": "sitefacts.manifests.workbooks sitefacts.pipeline.discovery.scoped",
    "ScheduleFunction": "sitefacts.providers.context_dev.monitors",
    "DispatchFunction": "apprise sitefacts.pipeline.alerts.sending sitefacts.pipeline.discovery.scoped",
    "IndexerFunction": "sitefacts.pipeline.search.indexer turbohtml.detect onnxruntime"
    " sitefacts.search.local_model",
    "SearchFunction": "sitefacts.providers.model sitefacts.search.local_model",
}


def folders_of(build, name):
    layers = ["CoreLayer", *functions()[name].get("Layers", ())]
    return [build / name, *(build / layer for layer in layers)]


@pytest.mark.parametrize("name", functions())
def test_a_function_imports_with_its_own_artifacts_alone(build, name):
    code, *layers = folders_of(build, name)
    path = [str(code), *(str(layer / "python") for layer in layers)]
    modules = ["app", "aws_lambda_powertools.utilities.parameters", *LATE_IMPORTS.get(name, "").split()]
    program = f"import sys; sys.path[:0] = {path}; import {', '.join(modules)}; app.handler"
    bare_python = [tool("ministack").with_name("python"), "-I", "-S", "-B"]
    subprocess.run([*bare_python, "-c", program], env={}, cwd=code, check=True)


@pytest.mark.parametrize("name", functions())
def test_a_function_fits_in_lambda(build, name):
    files = (file for folder in folders_of(build, name) for file in folder.rglob("*") if file.is_file())
    assert sum(file.stat().st_size for file in files) < LAMBDA_LIMIT_BYTES


def test_the_core_layer_has_bytecode_for_every_module(build):
    package = build / "CoreLayer" / "python" / "sitefacts"
    assert len(list(package.rglob("*.cpython-313.pyc"))) == len(list(package.rglob("*.py"))) > 0


def test_the_largest_function_is_built_for_arm64_and_fits_there_too(tmp_path):
    for layer in ("CoreLayer", "SearchLayer"):
        target = [f"build-{layer}", f"ARTIFACTS_DIR={tmp_path / layer}"]
        subprocess.run(
            ["make", "--silent", "--makefile", "layers/arm64/Makefile", *target], cwd=ROOT, check=True
        )
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    machines = {file.read_bytes()[18] for file in files if file.suffix == ".so"}
    assert machines == {0xB7}  # ELF's number for AArch64
    assert sum(file.stat().st_size for file in files) < LAMBDA_LIMIT_BYTES - 2**20
