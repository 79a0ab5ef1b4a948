"""`--stack`, and what becomes of work that fails."""

import pytest

import sitefacts
from sitefacts.aws.storage.clients import client
from testkit.aws import take_messages
from testkit.pages import CHALLENGE_PAGE, product_page

pytestmark = pytest.mark.stack


def dead_letters(stack, dataset):
    return [each for each in take_messages(stack.resources.dead_letter_queue) if each["dataset"] == dataset]


def timeless(row):
    provenance = {name: value for name, value in (row["provenance"] or {}).items() if name[-3:] != "_at"}
    return row | {"last_attempt_at": None, "provenance": provenance}


def test_the_stack_exports_what_a_laptop_does(stack, site, manifest, config, tmp_path):
    sources, settings = manifest({"a": "1299.00", "b": None, "gone": "1", "blocked": "1"}), config()
    site.serve("/gone", "<h1>Not found</h1>", 404)
    site.serve("/blocked", CHALLENGE_PAGE, 403)
    laptop = sitefacts.open_dataset("same", store=tmp_path / "store", config=settings)
    expected = laptop.run(sources)

    summary = stack.command("run", sources, "--dataset", "same", "--config", settings, status=3)[-1]
    assert (summary["finished"], summary["outcomes"]) == (True, expected.outcomes)
    rows = stack.command("export", "--dataset", "same")
    assert rows[0]["data"]["price"] == "1299.00"
    assert list(map(timeless, rows)) == list(map(timeless, laptop.records()))
    assert stack.command("status", "--dataset", "same")[-1]["run"] == summary["run"]

    stack.command("remove", "a", "--purge", "--dataset", "same")
    assert stack.command("changes", "--dataset", "same")[-1]["kind"] == "removed"


def test_a_failing_source_is_a_dead_letter_keeps_its_record_and_can_be_retried(stack, site, manifest, config):
    dataset = stack.dataset("failing", config("[retry]\nattempts = 2\nfirst_delay_seconds = 0.1"))
    assert dataset.run(manifest({"a": "10.00"})).whole
    site.serve("/a", "<h1>Oops</h1>", 500)
    assert dataset.run(refresh=True).outcomes["failed"] == 1

    [letter, *_] = stack.until(lambda: dead_letters(stack, "failing"))
    assert letter == {
        "dataset": "failing",
        "source_id": "a",
        "host": site.host,
        "attempts": 2,
        "reason": "server_error",
    }
    [row] = dataset.records()
    assert (row["status"], row["reason"], row["data"]["price"]) == ("stale", "server_error", "10.00")

    site.serve("/a", product_page("11.00", sku="a"))
    [group] = stack.command("review", "list", "--dataset", "failing")
    stack.command("review", "retry", group["group"], "--dataset", "failing")
    assert stack.prices("failing") == {"a": "11.00"}
    assert stack.command("review", "list", "--dataset", "failing") == []


def test_poison_messages_reach_the_dead_letter_queue_and_review(stack, manifest, config):
    stack.dataset("poisoned", config()).run(manifest({"a": "10.00"}))
    sqs = client("sqs")
    sqs.send_message(QueueUrl=stack.resources.work_queue, MessageBody="not a ticket")
    given_up = '{"dataset": "poisoned", "source_id": "a", "token": "t", "host": "127.0.0.1"}'
    sqs.send_message(QueueUrl=stack.parts["UndeliveredQueue"], MessageBody=given_up)

    reasons = set()

    def both_announced():
        reasons.update(letter["reason"] for letter in take_messages(stack.resources.dead_letter_queue))
        return reasons >= {"malformed_ticket", "undeliverable_ticket"}

    stack.until(both_announced)
    groups = {
        each["reason"]: each["group"] for each in stack.command("review", "list", "--dataset", "poisoned")
    }
    stack.command("review", "reject", groups["malformed_ticket"], "--dataset", "poisoned")
    stack.command("review", "retry", groups["undeliverable_ticket"], "--dataset", "poisoned")
    assert len(stack.dataset("poisoned").history("a")) == 2
    assert stack.command("review", "list", "--dataset", "poisoned") == []
