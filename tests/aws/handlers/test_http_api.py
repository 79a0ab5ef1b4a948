"""The two routes of the HTTP API."""

import base64
import json
from unittest.mock import patch

import pytest

from sitefacts.aws.storage import readers
from sitefacts.aws.storage.queues import SqsQueue
from sitefacts.domain.errors import BadInput, StoreError
from sitefacts.domain.retrieval import SourceFault
from sitefacts.fetch.deadlines import Deadline
from sitefacts.pipeline.paid.hooks import Hook, hooks
from testkit.aws import example_event
from testkit.context_dev import sign
from testkit.pages import product_page

HELPDESK = "arn:aws:iam::111122223333:role/teams/helpdesk"


@pytest.fixture
def webhook(cloud, site):
    """The example's event, signed, about the first of two sources whose prices have changed."""
    site.serve("*", product_page("10.00"))
    cloud.upload("manifests/shop/list.csv", {"a": site.url("/a"), "b": site.url("/b")})
    cloud.work()
    site.serve("*", product_page("11.00"))
    event = example_event("webhook")
    hook = Hook("shop", "monitor", "mon_example", "whsec_example")
    cloud.store.table.commit([hooks(cloud.store).put(event["pathParameters"]["hook_id"], hook)])
    event["body"] = event["body"].replace("https://shop.example.com/valve-22", site.url("/a"))
    event["headers"]["x-context-signature"] = sign(hook.secret, event["body"].encode(), cloud.clock.now())
    return event


def test_a_webhook_refreshes_its_source_at_once_and_once(cloud, webhook):
    encoded = {"body": base64.b64encode(webhook["body"].encode()).decode(), "isBase64Encoded": True}
    assert [cloud.invoke("webhook", event)["statusCode"] for event in (webhook | encoded, webhook)] == [
        200,
        200,
    ]
    cloud.work()
    assert (cloud.prices(), len(cloud.runs())) == ({"a": "11.00", "b": "10.00"}, 2)


def test_an_altered_or_unsigned_webhook_does_nothing(cloud, webhook):
    for event in (webhook | {"body": webhook["body"] + " "}, webhook | {"headers": {}}):
        assert cloud.invoke("webhook", event)["statusCode"] == 401
    assert len(cloud.runs()) == 1


def test_a_webhook_is_acknowledged_only_once_it_is_durable(cloud, webhook):
    with patch.object(cloud.store.table, "commit", side_effect=RuntimeError):
        assert cloud.invoke("webhook", webhook)["statusCode"] == 503
    with patch.object(SqsQueue, "send", side_effect=StoreError("Down.")):
        assert cloud.invoke("webhook", webhook)["statusCode"] == 200
    cloud.drain()
    assert cloud.prices()["a"] == "11.00"


@pytest.fixture
def searched(cloud):
    """The status of a query, and the dataset and groups that it searched with."""

    def searched(caller=None, **body):
        event = example_event("search")
        event["body"] = json.dumps(json.loads(event["body"]) | body)
        event["requestContext"]["authorizer"]["iam"] |= {"userArn": caller} if caller else {}
        with patch("sitefacts.aws.handlers.search.search", return_value=[]) as search:
            status = cloud.invoke("search", event)["statusCode"]
        return (
            (status, search.call_args.args[1], search.call_args.kwargs["groups"]) if search.called else status
        )

    cloud.configure("shop")
    readers.grant(cloud.store, "shop", HELPDESK, ["support"])
    return searched


def test_a_callers_dataset_and_groups_come_from_who_they_are(cloud, searched):
    cloud.configure("other")
    readers.grant(cloud.store, "other", HELPDESK + "2", ["board"])
    assert searched() == searched(dataset="shop") == (200, "shop", ("support",))
    assert searched(dataset="other") == searched(dataset="none") == 403
    assert searched(groups=["board"]) == 400

    readers.grant(cloud.store, "other", HELPDESK, [])
    assert (searched(), searched(dataset="other")) == (400, (200, "other", ()))
    readers.revoke(cloud.store, "shop", HELPDESK)
    assert searched(dataset="shop") == 403


@pytest.mark.parametrize(
    "caller",
    [
        "arn:aws:sts::999988887777:assumed-role/helpdesk/web",
        "arn:aws:sts::111122223333:assumed-role/help/helpdesk",
        "arn:aws:iam::111122223333:user/helpdesk",
        "arn:aws:iam::111122223333:root",
    ],
)
def test_a_namesake_is_not_the_reader(searched, caller):
    assert searched(caller) == 403


def test_a_grant_for_no_dataset_names_no_other(cloud, searched):
    readers.grant(cloud.store, "misspelt", HELPDESK, [])
    assert searched(dataset="misspelt") == 403


def test_a_model_gets_no_longer_than_the_function_has(cloud, searched):
    def ask(*_, **__):
        assert Deadline(60).left() < 29
        raise SourceFault("timeout", "The model is slow.")

    with patch("sitefacts.aws.handlers.search.ask", ask):
        event = example_event("search") | {"routeKey": "POST /ask"}
        assert cloud.invoke("search", event, seconds=29)["statusCode"] == 503


def test_a_query_may_name_labels_and_is_told_of_those_that_no_source_has(cloud, searched):
    event = example_event("search") | {"body": json.dumps({"query": "torque", "where": {"year": ["2027"]}})}
    cloud.configure("shop", dataset={"search": True})
    with patch("sitefacts.aws.handlers.search.search", return_value=[]) as search:
        body = json.loads(cloud.invoke("search", event)["body"])
    assert search.call_args.kwargs["where"] == {"year": ["2027"]}
    assert "has the label 'year'" in body["notes"][0]
    assert searched(where={"year": 2027}) == 400


def test_only_a_role_or_user_can_be_a_reader(cloud):
    with pytest.raises(BadInput, match="not the ARN"):
        readers.grant(cloud.store, "shop", "helpdesk", [])
