import pytest

from sitefacts.fetch.direct import HttpClient
from sitefacts.fetch.guard import Guard


@pytest.fixture
def fetcher():
    """Every name resolves to loopback, and only that one address is open."""
    fetcher = HttpClient(Guard(["127.0.0.1/32"], resolve=lambda host, port: ["127.0.0.1"]))
    yield fetcher
    fetcher.close()
