import pytest

from tests.pipeline.lists.supplier import Supplier


@pytest.fixture
def acme(local_rig, site):
    return Supplier(local_rig, site)


@pytest.fixture
def acme_anywhere(rig, site):
    """The same on each back end."""
    return Supplier(rig, site)
