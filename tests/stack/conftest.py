import json
import shutil
import time
from itertools import count

import pytest
from botocore.config import Config

from sitefacts.aws.client import wait
from sitefacts.aws.storage import clients
from sitefacts.aws.storage.clients import client
from testkit.context_dev import FakeContextDev
from testkit.pages import product_page
from testkit.web import Site
from tests.stack.causes import causes
from tests.stack.emulator import ARCHITECTURE, HUNG_SECONDS, NAME, Deployed, deploy, ministack, sam

_hosts = (f"127.0.1.{number}" for number in count(1))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    if (stack := item.funcargs.get("stack")) is None:
        return (yield)
    since, offset = time.time(), stack.emulator_log.stat().st_size
    try:
        return (yield)
    except BaseException:
        for title, text in causes(stack, since, offset):
            item.add_report_section("call", title, text)
        raise


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sam")
    sam(folder, "validate", "--lint")
    sam(
        folder,
        "build",
        "--build-dir",
        folder / "build",
        "--parameter-overrides",
        f"Architecture={ARCHITECTURE}",
    )
    yield folder / "build"
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def context_dev():
    with FakeContextDev() as service:
        yield service


@pytest.fixture(scope="session")
def stack(build, context_dev, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ministack")
    providers = {"CONTEXT_DEV_BASE_URL": context_dev.base_url, "NSTPROXY_BASE_URL": context_dev.url("/none")}
    with ministack(folder, providers) as endpoint, pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_ENDPOINT_URL", endpoint)
        for name, value in providers.items():
            patch.setenv(name, value)
        patch.setattr(wait, "PATIENCE", HUNG_SECONDS)
        patch.setattr(clients, "CONFIG", clients.CONFIG.merge(Config(read_timeout=HUNG_SECONDS)))
        patch.setattr(clients, "_SLOW", {})
        client.cache_clear()
        client("s3").create_bucket(Bucket="artifacts")
        network = f"Subnets=subnet-{'1' * 17},subnet-{'2' * 17}", f"SecurityGroups=sg-{'1' * 17}"
        options = "AllowNetworks=127.0.0.0/8", "RequestsPerSecond=20", "AlarmEmail=alarms@example.com"
        deploy(build, NAME, *network, *options)
        deployed = Deployed(endpoint, folder / "ministack.log")
        keys = json.dumps({"CONTEXT_DEV_API_KEY": context_dev.key})
        client("secretsmanager").put_secret_value(SecretId=deployed.resources.api_keys, SecretString=keys)
        yield deployed
    client.cache_clear()
    for unpacked in folder.glob("ministack-lambda-*"):  # some 200 MB each. The log stays.
        shutil.rmtree(unpacked)


@pytest.fixture
def site():
    """On a host of its own, since every dataset of the stack shares a host's pace and breaker."""
    with Site(next(_hosts)) as site:
        yield site


@pytest.fixture
def config(tmp_path):
    """Writes a settings file that allows loopback, with these further lines."""

    def write(lines="", *, pace=20):
        path = tmp_path / "sitefacts.toml"
        path.write_text(f'[fetch]\nallow_networks = ["127.0.0.0/8"]\nrequests_per_second = {pace}\n{lines}')
        return path

    return write


@pytest.fixture
def manifest(tmp_path, site):
    """Serves a product page for each price, by id, and writes their manifest."""

    def write(prices):
        for name, price in prices.items():
            site.serve(f"/{name}", product_page(price, sku=name))
        path = tmp_path / "sources.csv"
        path.write_text("id,url\n" + "".join(f"{name},{site.url(f'/{name}')}\n" for name in prices))
        return path

    return write
