import json
from unittest.mock import patch

from sitefacts.aws.handlers.worker import RESERVED_SECONDS
from sitefacts.aws.storage.clients import client
from sitefacts.aws.storage.secrets import read_api_key
from sitefacts.domain.errors import StoreError
from sitefacts.pipeline.core.poison import poison_messages
from testkit.aws import example_event, take_messages
from testkit.cloud import sqs_event
from testkit.pages import product_page
from testkit.web import Reply

ALL_DONE = {"batchItemFailures": []}


def poison(cloud):
    return [(row.value.reason, row.value.source_id) for row in poison_messages(cloud.store).scan()]


def test_a_ticket_that_no_source_holds_is_dropped(cloud):
    assert cloud.invoke("worker") == ALL_DONE
    assert poison(cloud) == []


def test_only_the_message_that_met_a_fault_of_the_store_comes_again(cloud, site):
    site.serve("*", product_page("10.00"))
    cloud.upload("manifests/shop/list.csv", {"a": site.url("/a"), "b": site.url("/b")})
    event, get = sqs_event("worker", *cloud.tickets()), cloud.store.table.get

    def get_all_but_b(key):
        if key.sk == "b":
            raise StoreError("Throttled.")
        return get(key)

    with patch.object(cloud.store.table, "get", get_all_but_b):
        answer = cloud.invoke("worker", event)
    assert answer == {"batchItemFailures": [{"itemIdentifier": event["Records"][1]["messageId"]}]}
    assert cloud.invoke("worker", event) == ALL_DONE
    assert cloud.prices() == {"a": "10.00", "b": "10.00"}
    assert [request.path for request in site.requests] == ["/robots.txt", "/a", "/b"]


def test_waiting_for_a_host_is_no_failure_and_sends_no_message(cloud, site):
    site.serve("/robots.txt", "User-agent: *\nCrawl-delay: 30")
    cloud.upload("manifests/shop/list.csv", {"a": site.url("/a")})
    cloud.work()
    source = cloud.store.sources("shop").value("a")
    assert (source.phase, source.attempts, cloud.tickets()) == ("waiting", 0, [])


def test_robots_and_the_page_share_the_time_of_one_invocation(cloud, site):
    def slowly(_):
        site.stopped.wait(0.4)
        return Reply(product_page())

    site.handle("*", slowly)
    cloud.configure("shop", fetch={"timeout_seconds": 600})
    cloud.upload("manifests/shop/list.csv", {"a": site.url("/a")})
    cloud.invoke("worker", sqs_event("worker", *cloud.tickets()), seconds=RESERVED_SECONDS + 0.75)
    [attempt] = cloud.store.attempts("shop", "a").scan()
    assert (attempt.value.outcome, "timeout" in attempt.value.reason) == ("retry", True)


def test_a_ticket_holds_no_character_that_sqs_refuses(cloud, site):
    site.serve("*", product_page("10.00"))
    cloud.upload("manifests/shop/list.csv", {"a\ufffe\uffff": site.url("/a")})
    [ticket] = cloud.tickets()
    assert ticket.isascii()
    cloud.deliver(ticket)
    assert cloud.prices() == {"a\ufffe\uffff": "10.00"}


def test_exhausted_retries_reach_the_dead_letter_queue(cloud, site):
    site.serve("/a", "<h1>Oops</h1>", 500)
    cloud.upload("manifests/shop/list.csv", {"a": site.url("/a")})
    cloud.drain()
    assert take_messages(cloud.resources.dead_letter_queue) == [
        {"dataset": "shop", "source_id": "a", "host": site.host, "attempts": 3, "reason": "server_error"}
    ]


def test_a_malformed_ticket_is_kept_and_announced_once(cloud):
    for _ in range(2):
        assert cloud.invoke("worker", sqs_event("worker", '{"dataset": 7}')) == ALL_DONE
        cloud.invoke("dispatch")
    assert poison(cloud) == [("malformed_ticket", None)]
    assert [letter["reason"] for letter in take_messages(cloud.resources.dead_letter_queue)] == [
        "malformed_ticket"
    ]


def test_a_ticket_that_the_queue_gave_up_on_names_its_source(cloud):
    ticket = example_event("worker")["Records"][0]["body"]
    assert cloud.invoke("dead_letter", sqs_event("dead_letter", ticket)) == ALL_DONE
    cloud.invoke("dispatch")
    [letter] = take_messages(cloud.resources.dead_letter_queue)
    assert (letter["dataset"], letter["source_id"], letter["attempts"]) == ("shop", "supplier-a:valve-22", 5)
    assert poison(cloud) == [("undeliverable_ticket", "supplier-a:valve-22")]


def test_a_function_that_keeps_failing_is_one_item_to_review(cloud):
    for number in range(3):
        event = example_event("dead_letter")
        event["Records"][0]["messageId"] = str(number)
        assert cloud.invoke("dead_letter", event) == ALL_DONE
    [row] = poison_messages(cloud.store).scan()
    assert row.value.detail == "sitefacts-dev-DispatchFunction failed: Task timed out after 180.00 seconds"


def test_api_keys_come_from_the_secret_and_a_garbled_one_holds_none(cloud):
    def secret(name, text):
        return client("secretsmanager").create_secret(Name=name, SecretString=text)["ARN"]

    good = secret("good", json.dumps({"CONTEXT_DEV_API_KEY": "key-1"}))
    assert [read_api_key(good, name) for name in ("CONTEXT_DEV_API_KEY", "OTHER")] == ["key-1", None]
    assert read_api_key(secret("garbled", "key-1"), "CONTEXT_DEV_API_KEY") is None
