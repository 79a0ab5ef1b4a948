import pytest

from tests.pipeline.recovery.stores import BLOB_DAMAGE, stock_shop


@pytest.fixture
def shop(rig, site):
    return stock_shop(rig, site)


@pytest.fixture
def local_shop(local_rig, site):
    return stock_shop(local_rig, site)


@pytest.fixture(params=BLOB_DAMAGE)
def spoil(request):
    """Each way to damage a blob."""
    return BLOB_DAMAGE[request.param]
