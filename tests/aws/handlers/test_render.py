import os
import tempfile
from pathlib import Path
from unittest.mock import patch

import pytest

from functions.render import app
from sitefacts.aws.handlers.runtime import runtime
from sitefacts.aws.handlers.scratch import claim_scratch
from sitefacts.aws.storage.clients import client
from sitefacts.pipeline.core.records import records
from sitefacts.pipeline.runs import host_groups
from testkit.cloud import sqs_event
from testkit.pages import product_page
from testkit.script_shop import ScriptShop, document, price_of
from testkit.template import functions

SHELL = document('<div id="root"></div>', 'fetch("/api/price")')
FAST = {"requests_per_second": 1000}


@pytest.fixture
def queue(cloud):
    """Makes it a stack with a render function, and gives that function's queue."""
    url = client("sqs").create_queue(QueueName="render")["QueueUrl"]
    _, browser, _ = functions()["WorkerFunction"]["Environment"]["Variables"]["SITEFACTS_BROWSER"]
    with patch.dict(os.environ, SITEFACTS_RENDER_QUEUE=url, SITEFACTS_BROWSER=browser):
        runtime.cache_clear()
        yield url


def source(cloud, name="a"):
    return cloud.store.sources("shop").value(name)


def tick(cloud):
    cloud.clock.sleep(60)
    assert cloud.invoke("dispatch") == []


def test_without_a_render_function_the_advice_is_for_a_stack(cloud, site):
    site.serve("/a", SHELL)
    with patch.dict(os.environ, AWS_LAMBDA_FUNCTION_NAME="worker", SITEFACTS_BROWSER=""):
        cloud.upload("manifests/shop/list.csv", {"a": site.url("/a")})
        cloud.drain()
    assert source(cloud).reason == "needs_javascript"
    [attempt] = cloud.store.attempts("shop", "a").scan()
    assert "RenderImage" in attempt.value.detail


def test_only_a_page_that_needs_scripts_goes_on_to_the_render_queue_with_no_attempt_spent(cloud, queue, site):
    site.serve("/a", SHELL)
    site.serve("/b", product_page("10.00"))
    cloud.upload("manifests/shop/list.csv", {"a": site.url("/a"), "b": site.url("/b")})
    cloud.work()
    assert cloud.tickets(queue) == []  # a worker sends nothing
    assert source(cloud).attempts == 0
    assert cloud.prices() == {"a": None, "b": "10.00"}
    tick(cloud)
    assert cloud.tickets() == []
    assert len(cloud.tickets(queue)) == 1


def test_a_site_that_is_known_to_need_a_browser_skips_the_worker(cloud, queue, site):
    cloud.configure("shop", fetch={"via": "browser"})
    cloud.upload("manifests/shop/list.csv", {"a": site.url("/a")})
    assert cloud.tickets() == []
    assert len(cloud.tickets(queue)) == 1


def test_so_does_a_host_whose_pages_have_all_needed_one(cloud, queue, site):
    site.serve("*", SHELL)
    site.serve("/robots.txt", "", 404)
    cloud.upload("manifests/shop/list.csv", {name: site.url(f"/{name}") for name in "abc"})
    cloud.work()
    cloud.upload("manifests/shop/more.csv", {"d": site.url("/d")})
    tick(cloud)
    assert cloud.tickets() == []
    assert len(cloud.tickets(queue)) == 4


def test_no_ticket_joins_a_render_queue_that_is_behind(cloud, queue, site, monkeypatch):
    monkeypatch.setattr(host_groups, "_HIGH_RENDER_BACKLOG", 1)
    client("sqs").send_message(QueueUrl=queue, MessageBody="{}")
    cloud.configure("shop", fetch={"via": "browser"})
    cloud.upload("manifests/shop/list.csv", {"a": site.url("/a")})
    assert source(cloud).phase == "waiting"
    client("sqs").purge_queue(QueueUrl=queue)
    tick(cloud)
    assert source(cloud).phase == "queued"


def test_a_page_that_was_handed_on_still_ends_if_the_render_function_is_taken_away(cloud, queue, site):
    site.serve("/a", SHELL)
    cloud.upload("manifests/shop/list.csv", {"a": site.url("/a")})
    cloud.work()
    os.environ.update(SITEFACTS_RENDER_QUEUE="", SITEFACTS_BROWSER="none")
    runtime.cache_clear()
    cloud.drain()
    assert source(cloud).reason == "needs_javascript"


@pytest.fixture
def render(cloud, queue, monkeypatch):
    """Works off the render queue, with Chromium started as the image starts it."""
    program = str(Path(app.__file__).with_name("chromium"))

    def work():
        tick(cloud)
        with patch.dict(os.environ, SITEFACTS_BROWSER=program):
            for body in cloud.tickets(queue):
                assert cloud.invoke("render", sqs_event("worker", body)) == {"batchItemFailures": []}
        tick(cloud)

    # Chromium's sockets need a shorter path than pytest's folders have.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        monkeypatch.setattr(tempfile, "tempdir", folder)
        yield work
        app.worker().session.close()
        app.worker.cache_clear()
        claim_scratch.cache_clear()


@pytest.mark.extras
def test_the_render_function_reads_a_page_in_one_attempt_and_again_at_a_refresh(cloud, render):
    cloud.configure("shop", fetch=FAST, retry={"attempts": 1})
    with ScriptShop() as shop:
        cloud.upload("manifests/shop/list.csv", {"a": shop.url("/shell/7")})
        cloud.work()
        render()
        [record] = records(cloud.store, "shop")
        assert record["status"] == "fresh"
        assert record["data"]["price"] == price_of(7)
        assert record["provenance"]["provider"] == {"name": "browser"}
        assert not source(cloud).needs_browser

        shop.prices[7] = "26.50"
        cloud.upload("manifests/shop/list.csv", {"a": shop.url("/shell/7")})
        cloud.work()
        assert source(cloud).phase == "waiting"  # the same shell answers no request
        render()
    assert cloud.prices() == {"a": "26.50"}
    assert [run.state for run in cloud.runs()] == ["finished"] * 2


@pytest.mark.extras
def test_the_render_function_loads_a_list_to_its_end(cloud, render):
    cloud.configure("shop", fetch=FAST)
    with ScriptShop() as shop:
        cloud.upload("manifests/shop/list.csv", f"id,url,many\na,{shop.url('/served?of=30')},true\n")
        cloud.work()
        render()
    assert source(cloud).status == "fresh"
    assert source(cloud).listing.size == 30
