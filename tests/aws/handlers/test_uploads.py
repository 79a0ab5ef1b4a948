import json
from itertools import permutations

import pytest

from sitefacts.pipeline.core.datasets import saved_settings
from testkit.aws import example_event, take_messages
from testkit.cloud import sqs_event
from testkit.pages import product_page


def test_an_upload_becomes_records_and_a_report_and_its_repeat_nothing(cloud, site):
    site.serve("/a", product_page("10.00"))
    event = cloud.put("manifests/shop/größe + 100%25 (2).csv", {"a": site.url("/a")})
    cloud.invoke("manifest", event)
    cloud.work()
    assert cloud.prices() == {"a": "10.00"}  # with no tick

    cloud.invoke("manifest", event)
    assert cloud.tickets() == []
    cloud.drain()
    [report] = cloud.reports()
    assert (report["trigger"], report["outcomes"]["changed"]) == (
        "upload manifests/shop/größe + 100%25 (2).csv",
        1,
    )


def test_the_same_file_uploaded_again_is_observed_again(cloud, site):
    for price in ("10.00", "11.00"):
        site.serve("/a", product_page(price))
        cloud.upload("manifests/shop/list.csv", {"a": site.url("/a")})
        cloud.work()
    assert cloud.prices() == {"a": "11.00"}


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_uploads_of_one_key_apply_in_their_order_however_their_events_arrive(cloud, site, order):
    versions = [{"a": site.url(f"/{number}"), f"only-{number}": site.url()} for number in range(3)]
    events = [cloud.put("manifests/shop/list.csv", version) for version in versions]
    cloud.put("manifests/shop/list.csv.bak", "not this one")
    for number in order:
        cloud.invoke("manifest", events[number])
    sources = {row.name: row.value.spec.url for row in cloud.store.sources("shop").scan()}
    assert sources == versions[0] | versions[1] | versions[2]
    assert len(cloud.runs()) == 3


@pytest.mark.parametrize(
    ("key", "content", "cause"),
    [
        ("shop/list.csv", "id,url\na,http://127.0.0.1/a\na,http://127.0.0.1/b", "line 3"),
        ("shop/list.pdf", "x", "must end in"),
        ("shop/list.csv", "", "no sources"),
        ("list.csv", "http://127.0.0.1/a", "no dataset's folder"),
        ("my shop/list.csv", "http://127.0.0.1/a", "no dataset's folder"),
        ("shop/list.csv", "file\n../manifests/other/list.csv", "not under uploads/"),
        ("shop/list.csv", "file\n/etc/hostname", "not under uploads/"),
        ("shop/list.csv", "file\nuploads/shop/../other/terms.pdf", "not in this dataset's folder"),
        ("shop/list.csv", "file\nuploads/not-yet-made/terms.pdf", "not in this dataset's folder"),
    ],
)
def test_a_refused_manifest_changes_nothing_and_is_told_why(cloud, key, content, cause):
    cloud.configure("other")
    cloud.upload(f"manifests/{key}", content)
    [report] = cloud.reports("")
    assert report["manifest"] == f"manifests/{key}"
    assert cause in report["refused"]
    assert [row.name for row in cloud.store.datasets().scan()] == ["other"]


def test_a_folder_and_a_test_event_are_passed_over(cloud):
    cloud.upload("manifests/shop/", "")
    cloud.invoke("manifest", {"Service": "Amazon S3", "Event": "s3:TestEvent"})
    assert cloud.reports("") == []


def test_a_manifest_as_a_spreadsheet_saves_it_is_read(cloud, site):
    cloud.upload("manifests/shop/2027/LIST.CSV", f"ID;URL\r\n007;{site.url()}\r\n\r\n".encode("utf-8-sig"))
    assert list(cloud.prices()) == ["007"]


def test_an_upload_neither_widens_the_guard_nor_replaces_saved_settings(cloud, site):
    cloud.configure("shop", fetch={"allow_networks": [], "requests_per_second": 3})
    cloud.upload("manifests/shop/list.csv", f"id,url,allow_networks\na,{site.url()},127.0.0.0/8")
    cloud.drain()
    assert (site.requests, cloud.reports()[0]["funnel"]["reasons"]) == ([], {"address_forbidden": 1})
    assert saved_settings(cloud.store, "shop").fetch.requests_per_second == 3


def test_an_uploaded_document_is_read_with_or_without_its_prefix(cloud):
    cloud.put("uploads/valve.html", product_page("10.00"))
    cloud.upload("manifests/shop/list.csv", "id,file\na,uploads/valve.html\nb,valve.html\nc,none.html")
    cloud.drain()
    assert cloud.prices() == {"a": "10.00", "b": "10.00", "c": None}
    assert cloud.reports()[0]["funnel"]["reasons"] == {"file_unreadable": 1}


def test_a_prefix_is_a_folder_unless_it_is_another_datasets(cloud):
    cloud.put("uploads/shop/pages/valve.html", product_page("10.00"))
    cloud.put("uploads/other/secret.html", product_page("20.00"))
    cloud.upload("manifests/shop/theirs.csv", "id,file\ntheirs,other")
    assert "not in this dataset's folder" in cloud.reports()[0]["refused"]
    cloud.upload("manifests/shop/list.csv", "id,file\npages,shop/pages/")
    cloud.drain()
    assert cloud.prices() == {"pages/valve.html": "10.00"}


def test_an_upload_that_lambda_gave_up_on_is_reported_and_holds_up_no_later_one(cloud, site):
    failure = json.loads(example_event("dead_letter")["Records"][0]["body"])
    failure["requestPayload"] = cloud.put("manifests/shop/list.csv", {"lost": site.url()})
    cloud.invoke("dead_letter", sqs_event("dead_letter", json.dumps(failure)))
    assert "Upload it again" in cloud.reports()[0]["refused"]

    cloud.upload("manifests/shop/list.csv", {"a": site.url()})
    cloud.invoke("dispatch")
    assert list(cloud.prices()) == ["a"]
    [letter] = take_messages(cloud.resources.dead_letter_queue)
    assert (letter["dataset"], letter["reason"]) == ("shop", "upload_failed")
