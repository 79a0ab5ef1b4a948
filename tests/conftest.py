import os
import signal
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from sitefacts.browser.install import find_install
from sitefacts.pipeline.core import polite_fetch
from sitefacts.pipeline.paid import accounts
from sitefacts.providers.context_dev.client import ContextDev
from sitefacts.storage.local import open_local
from testkit.context_dev import FakeContextDev
from testkit.embeddings import Embeddings
from testkit.web import Site
from tests.desk import Desk
from tests.harness import Rig
from tests.pipeline.discovery.sites import Surveyor
from tests.pipeline.paid.paying import Paying, WithoutRobots, resolve
from tests.pipeline.search.library import Library

# Whatever the machine holds, no test reaches a real account or a paid service.
for name in list(os.environ):
    if name.startswith(("AWS_", "CONTEXT_DEV_", "NSTPROXY_", "SITEFACTS_")) or name.lower().endswith(
        "_proxy"
    ):
        del os.environ[name]
os.environ.update(
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    ORT_DISABLE_TELEMETRY="1",
    SITEFACTS_BROWSER="none",  # only a test that asks for the `chromium` fixture renders
)

# A shell starts background jobs deaf to Ctrl-C, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def offline_child_processes(request, monkeypatch):
    if not request.node.get_closest_marker("stack"):  # that one builds the stack, which installs packages
        monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("offline")), prepend=os.pathsep)


@pytest.fixture(autouse=True)
def no_real_lookups(monkeypatch):
    """An address is looked up before a provider is told of it."""
    monkeypatch.setattr(accounts, "system_resolver", resolve)


@pytest.fixture
def chromium(monkeypatch):
    """Lets the test render. Chromium resolves no name, and our proxy is held to loopback like all Python."""
    monkeypatch.delenv("SITEFACTS_BROWSER")
    if advice := find_install().advice:
        pytest.fail(advice)


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """An empty working folder in which to type commands."""
    monkeypatch.chdir(tmp_path)
    return Desk(tmp_path)


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture(params=["laptop", pytest.param("aws", marks=pytest.mark.aws)])
def store(request, tmp_path):
    """An empty store of each back end."""
    with ExitStack() as stack:
        if request.param == "laptop":
            store = open_local(tmp_path / "store", create=True)
            stack.callback(store.table.close)
        else:
            from testkit.aws import moto_store

            store = stack.enter_context(moto_store())
        yield store


@pytest.fixture
def rig(store):
    """The pipeline on each back end."""
    return Rig(store)


@pytest.fixture
def local_rig(tmp_path):
    """The pipeline on the quick back end alone, for behaviour that does not depend on storage."""
    store = open_local(tmp_path / "store", create=True)
    yield Rig(store)
    store.table.close()


@pytest.fixture
def elsewhere():
    """A second site."""
    with Site() as site:
        yield site


@pytest.fixture
def survey(local_rig, site):
    return Surveyor(local_rig, site)


@pytest.fixture
def model():
    with Embeddings() as model:
        yield model


@pytest.fixture
def library(rig, site, model):
    """A searchable dataset on each back end."""
    return Library(rig, site, model)


@pytest.fixture
def local(local_rig, site, model):
    """The same on the quick back end alone."""
    return Library(local_rig, site, model)


@pytest.fixture
def service(monkeypatch):
    monkeypatch.setattr(polite_fetch, "HttpClient", WithoutRobots)
    with FakeContextDev() as service:
        yield service


@pytest.fixture
def client(service):
    with ContextDev(service.key, service.base_url) as client:
        yield client


@pytest.fixture
def paid(local_rig, service):
    return Paying(local_rig, service)


@pytest.fixture
def paid_anywhere(rig, service):
    return Paying(rig, service)
