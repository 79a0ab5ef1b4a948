from dataclasses import replace
from unittest.mock import patch

import pytest
from botocore.stub import Stubber

import sitefacts
from sitefacts.aws.client import wait as following
from sitefacts.aws.client.stack import Stack
from sitefacts.aws.storage.buckets import upload
from sitefacts.aws.storage.clients import client
from sitefacts.aws.storage.invocations import call_function
from sitefacts.domain.errors import BadInput, StoreError
from sitefacts.storage.layout import Partition
from testkit import shops
from testkit.pages import product_page
from tests.desk import QUICK


@pytest.fixture
def dataset(cloud, tmp_path, monkeypatch):
    """On a stack whose workers empty the queue whenever the command nudges it."""

    def nudge(name, event):
        cloud.work()
        return cloud.invoke("dispatch", event)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Stack, "resources", replace(cloud.resources, dispatch_function="dispatch"))
    monkeypatch.setattr(following, "call_function", nudge)
    (tmp_path / "sitefacts.toml").write_text('[fetch]\nallow_networks = ["127.0.0.0/8"]')
    return sitefacts.open_dataset("shop", stack="test")


def uploaded(cloud):
    return client("s3").list_objects_v2(Bucket=cloud.resources.manifest_bucket, Prefix="uploads/")["KeyCount"]


def test_local_documents_are_uploaded_only_for_a_valid_manifest(cloud, dataset, tmp_path):
    (tmp_path / "valve.html").write_text(product_page("10.00"))
    (tmp_path / "list.csv").write_text("id,file\na,valve.html\na,other.html")
    with pytest.raises(BadInput):
        dataset.run("list.csv")
    assert uploaded(cloud) == 0

    cloud.put("uploads/there.html", product_page("20.00"))
    (tmp_path / "list.csv").write_text("id,file\na,valve.html\nb,uploads/there.html\nc,none.html")
    assert dataset.run("list.csv").outcomes["failed"] == 1
    assert cloud.prices() == {"a": "10.00", "b": "20.00", "c": None}


def test_a_local_folder_is_mirrored_on_the_stack(cloud, dataset, tmp_path):
    (tmp_path / "pages").mkdir()
    for name in ("a.html", "b.html", ".hidden.html"):
        (tmp_path / "pages" / name).write_text(product_page("10.00"))
    (tmp_path / "list.csv").write_text("id,file\npages,pages")
    dataset.run("list.csv")
    assert cloud.prices() == {"pages/a.html": "10.00", "pages/b.html": "10.00"}

    (tmp_path / "pages/b.html").unlink()
    assert dataset.run("list.csv", refresh=True).outcomes["gone"] == 1
    assert uploaded(cloud) == 1


def test_a_long_wait_is_left_to_the_stack(cloud, dataset, site, tmp_path):
    site.serve("/a", "Later", 429, {"Retry-After": "3000"})
    (tmp_path / "list.txt").write_text(site.url("/a"))
    started = cloud.clock.now()
    with patch.object(following, "_pause", return_value=50):
        summary = dataset.run("list.txt")
    assert (summary.finished, summary.outcomes["pending"]) == (False, 1)
    assert cloud.clock.now() - started < 3000


def test_a_fault_that_the_stack_keeps_meeting_ends_the_command(dataset, site, tmp_path):
    (tmp_path / "list.txt").write_text(site.url("/a"))
    with (
        patch("sitefacts.aws.handlers.tick.plan_open_runs", side_effect=StoreError("No room.")),
        pytest.raises(StoreError, match="Could not plan: No room"),
    ):
        dataset.run("list.txt")


def test_a_missing_or_foreign_stack_is_named():
    foreign = {"StackName": "other", "CreationTime": "2027-01-01", "StackStatus": "CREATE_COMPLETE"}
    with Stubber(client("cloudformation")) as cloudformation:
        cloudformation.add_client_error("describe_stacks", "ValidationError")
        cloudformation.add_response("describe_stacks", {"Stacks": [foreign]})
        for message in ("no stack named other in us-east-1", "not a deployed sitefacts stack"):
            with pytest.raises(BadInput, match=message):
                Stack("other").open()


def test_a_file_is_sent_to_an_s3_address(cloud, tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("id")
    upload(path, "s3://evidence/out/rows.csv")
    assert cloud.store.blobs.get("out/rows.csv") == b"id"
    with pytest.raises(StoreError, match="NoSuchBucket"):
        upload(path, "s3://nowhere/rows.csv")
    with pytest.raises(BadInput, match="s3://BUCKET/KEY"):
        upload(path, "s3://evidence/")


def test_a_shop_and_a_price_list_are_added_and_a_refresh_finds_new_pages(cloud, dataset, site, tmp_path):
    (tmp_path / "sitefacts.toml").write_text(QUICK)
    (tmp_path / "acme.csv").write_text("SKU,Name,Price (EUR)\nA-1,Elbow,1.50\n")
    site.serve("/", shops.home([]))
    shops.serve_sitemap(site, shops.serve_products(site, range(1)))
    plan = dataset.plan([site.url(), "acme.csv"])
    assert uploaded(cloud) == 0
    dataset.add(plan)
    assert dataset.plan("acme.csv").additions[0].known == 1
    shops.serve_sitemap(site, shops.serve_products(site, range(2)))
    dataset.run(refresh=True)
    assert sorted(cloud.prices().values()) == ["1.50", "10.50", "11.50"]


def test_a_nudge_that_the_account_has_no_room_for_is_no_fault(cloud, dataset, site, monkeypatch):
    site.serve("/a", product_page("10.00"))
    nudge = following.call_function

    def throttled_once(name, event):
        monkeypatch.setattr(following, "call_function", nudge)
        with Stubber(client("lambda")) as functions:
            functions.add_client_error("invoke", "TooManyRequestsException", http_status_code=429)
            return call_function(name, event)

    monkeypatch.setattr(following, "call_function", throttled_once)
    assert dataset.run([site.url("/a")]).whole


def test_a_command_does_not_wait_for_ever_on_indexers_that_keep_failing(cloud, monkeypatch):
    cloud.configure("shop", dataset={"search": True})
    cloud.store.table.commit([cloud.store.index_outbox("shop").put("a", True)])
    leases, started = cloud.store.rows(Partition.INDEXER_LEASES, float), cloud.clock.now()

    def start_another(*_):
        assert cloud.clock.now() - started < 2 * following.PATIENCE
        leases.update("shop", lambda _: cloud.clock.now() + 900)

    monkeypatch.setattr(following, "start_function", start_another)
    monkeypatch.setattr(following, "call_function", lambda *_: [])
    following.follow_publication(cloud.resources, cloud.store, "shop", start_another)
