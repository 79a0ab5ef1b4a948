from contextlib import closing
from dataclasses import replace

import pytest

from sitefacts.pipeline.core.polite_fetch import FetchSession
from testkit.script_shop import ScriptShop

# The shops are on 127.0.0.1 and 127.0.0.3. A server on 127.0.0.2 plays a private address.
FETCH = {"allow_networks": ["127.0.0.1/32", "127.0.0.3/32"], "requests_per_second": 1000}
NAMES = {"shop.test": "127.0.0.1", "private.test": "127.0.0.2"}


class Browsing:
    """The pipeline with a browser, which all tests share."""

    def __init__(self, rig, session, looked_up):
        self.rig = rig
        self.looked_up = looked_up
        rig.worker = replace(rig.worker, session=session)
        self.configure()

    def configure(self, *, attempts=1, dataset=None, **fetch):
        self.rig.configure(fetch=FETCH | fetch, retry={"attempts": attempts}, dataset=dataset or {})

    def read(self, url, name="a"):
        self.rig.run({name: url}, refresh=True)
        return self.rig.record(name)

    def detail(self, name="a"):
        return self.rig.attempts(name)[-1].detail


@pytest.fixture(scope="package")
def shared_session():
    looked_up = []

    def resolve(host, port):
        looked_up.append(host)
        return [NAMES[host]] if host in NAMES else []

    with closing(FetchSession(resolve)) as session:
        yield session, looked_up


@pytest.fixture
def browsing(local_rig, chromium, shared_session):
    return Browsing(local_rig, *shared_session)


@pytest.fixture
def shop():
    with ScriptShop() as shop:
        yield shop
