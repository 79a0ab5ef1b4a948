import json
import shutil
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock

from testkit.suppliers import api, members
from testkit.suppliers.categories import CategoryShop
from testkit.suppliers.hosted import HostedShop
from testkit.suppliers.price_lists import Maker
from testkit.suppliers.scripted import ScriptedShop
from tests.week import first_release
from tests.week.back_ends import OnLaptop, OnStack
from tests.week.buyer import Buyer

# The distributor's port is fixed, so two weeks take turns. Named here, before a test moves the folder.
PORT_LOCK = Path(tempfile.gettempdir(), "sitefacts-week.lock")


@pytest.fixture
def suppliers():
    """By id, each on a host of its own."""
    others = (ScriptedShop, HostedShop, CategoryShop, Maker, members.MembersShop, api.Api)
    with ExitStack() as running:
        running.enter_context(FileLock(PORT_LOCK))
        sites = [first_release.distributor(), *(kind(f"127.0.0.{n}") for n, kind in enumerate(others, 22))]
        yield SimpleNamespace(**{each.id: running.enter_context(each) for each in sites})


@pytest.fixture
def released(desk):
    """Puts the first release's store on the desk, and gives what that release read from it."""
    shutil.unpack_archive(first_release.ARCHIVE, desk.folder)
    return json.loads((desk.folder / "readings.json").read_text())


@pytest.fixture(params=[OnLaptop, OnStack])
def back_end(request, desk, released, site, monkeypatch, chromium):
    secrets = {"TAMAR_PASSWORD": members.PASSWORD, "ORBIS_KEY": api.KEY, "HOOK": site.url("/hook")}
    with closing(request.param(desk, monkeypatch, secrets)) as back_end:
        yield back_end


@pytest.fixture
def buyer(desk, back_end, suppliers, site):
    return Buyer(desk, back_end, vars(suppliers).values(), site)
