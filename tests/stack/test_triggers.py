"""Uploads, the schedule and webhooks, each from the trigger to the record."""

import json
import time
from dataclasses import replace

import pytest

from sitefacts.domain.clock import HOUR
from sitefacts.pipeline.runs.summary import latest_runs
from testkit.aws import schedule_event, take_messages, upload_event
from testkit.pages import product_page
from tests.stack.emulator import eventually, listen_to

pytestmark = pytest.mark.stack


def deliver(stack, hook):
    """By its path, since the emulator's own name for the API does not resolve."""
    return stack.post("webhooks/" + hook.url.rpartition("/")[2], hook.body, hook.headers()).status_code


def test_an_upload_becomes_records_evidence_and_a_report_with_no_other_step(stack, site, manifest):
    key = "manifests/uploaded/spring range+größe (2).csv"
    version = stack.upload(key, manifest({"a": "10.00", "b": "20.00"}).read_bytes())

    [report] = eventually(lambda: stack.reports("uploaded"))  # left to the stack's own clock
    assert (report["trigger"], report["outcomes"]["changed"]) == (f"upload {key}", 2)
    assert stack.prices("uploaded") == {"a": "10.00", "b": "20.00"}
    [explained] = stack.command("explain", "a", "--dataset", "uploaded")
    assert "10.00" in json.dumps(explained["evidence"]["price"])

    def attempts():  # a function's lines arrive once it has returned
        lines = [line for line in stack.log("uploaded") if line["message"] == "Attempt"]
        return lines if len(lines) >= 2 else None

    assert {(line["run"], line["source"]) for line in eventually(attempts)} == {
        (report["run"], "a"),
        (report["run"], "b"),
    }

    requests = len(site.requests)
    stack.invoke("ManifestFunction", upload_event(stack.resources.manifest_bucket, key, version))
    stack.tick()
    assert len(list(latest_runs(stack.store, "uploaded"))) == 1
    assert (len(stack.dataset("uploaded").history("a")), len(site.requests)) == (1, requests)


def test_a_bad_manifest_is_refused_in_a_report(stack):
    stack.upload("manifests/refused/sources.csv", b"id,url\na,http://127.0.0.1:1/a\na,http://127.0.0.1:1/b\n")
    [report] = eventually(lambda: stack.reports("refused"))
    assert "line 3" in report["refused"]
    assert stack.store.datasets().get("refused") is None


def test_the_schedule_refreshes_and_discovers_and_events_tell_of_it(stack, site, manifest, config):
    def list_pages(*names):
        entries = "".join(f"<url><loc>{site.url(f'/{name}')}</loc></url>" for name in names)
        site.serve("/sitemap.xml", f"<urlset>{entries}</urlset>", headers={"Content-Type": "text/xml"})

    lines = f'[datasets.scheduled]\nrefresh_every_hours = 1\nscope.url = "{site.url()}"'
    list_pages("a")
    assert stack.dataset("scheduled", config(lines)).run(manifest({"a": "10.00"})).whole
    events = listen_to(stack.resources.event_bus)
    manifest({"a": "12.00", "new": "5.00"})
    list_pages("a", "new")

    for _ in range(2):
        assert stack.invoke("ScheduleFunction", schedule_event(time.time() + 1.5 * HOUR)) == []
    [report] = stack.until(
        lambda: [each for each in stack.reports("scheduled") if each["trigger"] == "schedule"]
    )
    assert report["outcomes"]["changed"] == 2
    assert sorted(stack.prices("scheduled").values()) == ["12.00", "5.00"]

    heard = []

    def told():
        heard.extend(event["detail"] for event in take_messages(events))
        prices = [(each["id"], each["old"], each["new"]) for each in heard if each.get("field") == "price"]
        return ("a", "10.00", "12.00") in prices and report["run"] in [each.get("run") for each in heard]

    stack.until(told)


def test_a_signed_webhook_refreshes_its_source_and_a_forged_one_nothing(
    stack, site, manifest, config, context_dev
):
    assert stack.dataset("hooked", config()).run(manifest({"a": "10.00", "b": "20.00"})).whole
    stack.command("monitors", "sync", "a", "--yes", "--dataset", "hooked")
    [monitor] = context_dev.monitors
    manifest({"a": "11.00", "b": "21.00"})
    hook = context_dev.change(monitor)
    assert hook.url.startswith(stack.resources.webhook_url + "/")

    assert deliver(stack, replace(hook, secret="whsec_other")) == 401
    assert len(list(latest_runs(stack.store, "hooked"))) == 1
    assert [deliver(stack, hook) for _ in range(2)] == [200, 200]
    eventually(lambda: stack.prices("hooked") == {"a": "11.00", "b": "20.00"})
    assert len(stack.dataset("hooked").history("a")) == 2
    shown = [stack.command("monitors", "list", "--dataset", "hooked"), stack.log("hooked")]
    assert hook.secret not in json.dumps(shown)


def test_a_batch_is_ordered_and_finished_by_its_webhook(stack, site, manifest, config, context_dev):
    prices = dict.fromkeys("abc", "7.00")
    for name in prices:
        context_dev.page(site.url(f"/{name}"), product_page("8.00", sku=name))
    settings = config('via = "context-dev"\n[providers.context-dev]\nbatch_from = 2')

    def finish(batch):
        hook = context_dev.finish_batch(batch.id)
        eventually(lambda: deliver(stack, hook) == 200)  # 503 until the stack has stored the batch's secret
        eventually(lambda: stack.prices("batched") == dict.fromkeys(prices, "8.00"))

    def watch(task, done, total):
        for batch in [batch for batch in context_dev.batches.values() if batch.active]:
            finish(batch)

    summary = stack.dataset("batched", settings).run(manifest(prices), progress=watch)
    assert summary.outcomes["changed"] == 3
    assert len(context_dev.batches) == 1
    assert not [request for request in context_dev.requests if "scrape" in request.path]
