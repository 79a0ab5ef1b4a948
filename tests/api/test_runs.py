import subprocess
import sys
import threading
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from types import MappingProxyType

import pytest

from sitefacts import BadInput, SitefactsError, open_dataset
from sitefacts.aws.client import wait as following
from sitefacts.aws.client.stack import Stack
from testkit.cloud import moto_cloud
from testkit.pages import product_page
from tests.pipeline.review.doubtful import serve

URL = "https://shop.example/a"


@pytest.fixture
def shop(site):
    pages = serve(site, a=product_page("10.00"), b=product_page("20.00"))
    return [{"id": name, "url": url} for name, url in pages.items()]


def prices(dataset):
    return {each["id"]: each["data"] and each["data"]["price"] for each in dataset.records()}


def test_a_list_is_read_as_a_manifest_is(dataset, desk, shop):
    (desk.folder / "saved.html").write_text(product_page("30.00"))
    labelled = shop[0] | {"labels": {"Supplier": "acme", "rank": Decimal("1.10")}, "sku": float("nan")}
    entries = [labelled, MappingProxyType(shop[1]), {"id": 7, "file": Path("saved.html")}]
    assert dataset.run(iter(entries)).whole
    assert prices(dataset) == {"7": "30.00", "a": "10.00", "b": "20.00"}
    assert dataset.record("a")["labels"] == {"supplier": "acme", "rank": "1.10"}
    assert "labels" in labelled


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ([{"url": URL}, {"url": "ftp://x"}], "The list, entry 2: the url 'ftp://x' must start with http"),
        ([{"id": "a", "url": URL}, {"id": "a", "url": URL + "2"}], "entry 2: .* another URL on entry 1.$"),
        ([{"url": URL}, {"url": URL, "sku": "1"}], "entry 2: .* on entry 1 with other values"),
        ([{"url": URL, "title": "a\nb"}, {"id": "b"}], "entry 2: there is no url or file"),
        ([["a", URL]], "entry 1: each entry must be an object"),
        ([{"url": URL, "groups": {"a"}}], "entry 1: a set cannot stand in a manifest"),
        ([{"url": URL, "acl": "staff"}], "entry 1: the column 'acl' looks like an access rule"),
        ([], "The list has no sources"),
        ({"url": URL}, "manifest must be a path or a list of dictionaries"),
        (7, "manifest must be a path or a list of dictionaries"),
    ],
)
@pytest.mark.parametrize("method", ["run", "start"])
def test_a_bad_list_changes_nothing(dataset, desk, method, manifest, message):
    with pytest.raises(BadInput, match=message):
        getattr(dataset, method)(manifest)
    assert not desk.store.exists()


def test_a_started_run_proceeds_while_the_caller_looks_on(dataset, shop):
    may_go_on = threading.Event()
    run = dataset.start(shop, progress=lambda *_: may_go_on.wait(30))
    assert not run.wait(timeout=0.05).finished
    assert run.working
    assert run.summary().total == 2
    assert run.finished_at is None
    may_go_on.set()
    dataset.background.wait()
    assert run.summary().outcomes["changed"] == 2
    assert not run.working
    assert run.started_at < run.finished_at


def test_runs_that_are_started_together_all_finish(dataset, shop):
    runs = [dataset.start([entry]) for entry in shop]
    assert dataset.run(refresh=True).finished
    assert [run.wait().finished for run in runs] == [True, True]
    assert prices(dataset) == {"a": "10.00", "b": "20.00"}


def test_what_stops_the_work_is_raised_to_whoever_waits(dataset, shop):
    def fail(*_):
        raise SitefactsError("No room.")

    run = dataset.start(shop, progress=fail)
    with pytest.raises(SitefactsError, match="No room"):
        run.wait()
    assert str(dataset.background.error) == "No room."
    assert run.resume().wait().whole
    assert dataset.background.error is None


@pytest.mark.parametrize("when", ["", "started.wait()"], ids=["at once", "among the fetches"])
def test_a_program_that_exits_meanwhile_loses_nothing(dataset, shop, when):
    program = f"""
import sitefacts, threading
started = threading.Event()
def hold(*_):
    started.set()
    threading.Event().wait()
print(sitefacts.open_dataset().start({shop!r}, progress=hold).id)
{when}
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=30)
    assert done.stderr == ""
    run = dataset.find_run(done.stdout.strip())
    assert run.finished_at is None
    assert run.wait().outcomes["changed"] == 2
    assert [len(dataset.history(name)) for name in "ab"] == [1, 1]


@pytest.mark.parametrize("program_stays", [True, False])
def test_a_stack_finishes_a_started_run(desk, shop, monkeypatch, program_stays):
    desk.settings()
    monkeypatch.setattr("tempfile.tempdir", str(desk.folder))
    with moto_cloud() as cloud:

        def nudge(name, event):
            if not program_stays:
                raise SitefactsError("The program has gone.")
            cloud.work()
            return cloud.invoke("dispatch", event)

        monkeypatch.setattr(Stack, "resources", replace(cloud.resources, dispatch_function="dispatch"))
        monkeypatch.setattr(following, "call_function", nudge)
        run = open_dataset("shop", stack="test").start(shop)
        if program_stays:
            run.wait()
        else:
            with pytest.raises(SitefactsError, match="has gone"):
                run.wait()
            cloud.drain()
        assert run.summary().finished
        assert cloud.prices() == {"a": "10.00", "b": "20.00"}
