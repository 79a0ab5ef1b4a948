import pytest

from sitefacts import open_dataset
from sitefacts.web.app import create_app
from sitefacts.web.console import Console


@pytest.fixture
def rig(local_rig):
    """The console reads the real clock, so what the rig does lies in the past."""
    local_rig.clock.time -= 30 * 86400
    return local_rig


@pytest.fixture
def console(rig, tmp_path):
    console = Console(open_dataset(store=tmp_path / "store"))
    yield console
    for dataset in console.datasets:
        dataset.background.wait()
    console.dataset.store.table.close()


@pytest.fixture
def client(console):
    return create_app(console).test_client()
