import pytest

from sitefacts import open_dataset


@pytest.fixture
def dataset(desk):
    desk.settings()
    dataset = open_dataset()
    yield dataset
    if dataset.deployment.exists():
        dataset.deployment.open().table.close()
