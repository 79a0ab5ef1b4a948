"""Nothing is bought twice, and nothing that is bought goes uncounted."""

import pytest

from sitefacts.demo.pdf import write_pdf
from sitefacts.documents.reader import read_document
from sitefacts.domain.specs import Spec
from sitefacts.html.page import Page
from sitefacts.pipeline.reading.documents import describe
from sitefacts.providers.context_dev import batches, discovery, monitors, parse
from testkit.model import Model, copying, failure
from testkit.nstproxy import FakeNstproxy
from testkit.pages import product_page
from testkit.web import Reply
from tests.pipeline.review.doubtful import chosen, reviewer


@pytest.fixture
def model(paid):
    with Model() as model:
        dataset = {"via": "context-dev", "mapper": "model"}
        paid.rig.configure(dataset=dataset, model={"base_url": model.base_url, "name": "m"})
        yield model


def test_a_budget_holds_when_replies_report_no_cost(paid):
    paid.service.terse = True
    paid.configure(budget=2)
    sources = paid.shop(5)
    paid.attempt_run(sources)
    assert paid.service.spent == paid.counted(sources) == 2


def test_a_batch_is_collected_and_counted_from_the_barest_replies(paid):
    paid.service.terse, paid.service.finish_after_polls = True, 1
    paid.configure(batch_from=2)
    sources = paid.shop(3) | {"lost": "https://shop.example/lost"}
    assert paid.rig.run(sources) == {"changed": 3, "gone": 1}
    assert (paid.calls(), paid.counted(sources)) == ([], 4)


@pytest.mark.parametrize(
    ("reply", "call", "expected"),
    [
        ({"id": "b"}, lambda c: batches.submit(c, {"a": "https://shop.example"}, "k").id, "b"),
        ({}, lambda c: batches.cancel(c, "b"), True),
        ({"status": "failed", "failure": {}, "credits": None}, lambda c: batches.status(c, "b").ended, True),
        ({"urls": []}, lambda c: discovery.map_site(c, "shop.example").credits, 1),
        ({"results": [{"metadata": {}}] * 2}, lambda c: discovery.crawl(c, "https://a.example").credits, 2),
        ({"markdown": "text"}, lambda c: parse.parse(c, b"%PDF-").markdown, "text"),
        ({"data": [{"id": "m"}]}, lambda c: [each.id for each in monitors.listed(c)], ["m"]),
        ({}, lambda c: monitors.delete(c, "m"), True),
    ],
)
def test_a_reply_needs_only_what_we_use(service, client, reply, call, expected):
    service.next_replies.append(Reply.json(reply))
    assert call(client) == expected


def test_a_models_fault_does_not_buy_the_page_again(paid, model):
    model.faults += [failure(503, "Busy")] * 2
    paid.rig.run(paid.shop(1))
    assert (len(model.requests), paid.service.spent, paid.counted(["p0"])) == (3, 1, 1)
    assert not [blob for blob in paid.store.blobs.list("evidence/") if "delivery" in blob.key]


def test_a_retry_from_review_asks_the_model_again(paid, model):
    model.reply = "{ not JSON"
    assert paid.rig.run(paid.shop(1)) == paid.rig.run(refresh=True) == {"review": 1}
    assert len(model.requests) == 1
    model.reply = copying(name=r"(Valve p0)", price=r"EUR (89.00)")
    reviewer(paid.rig).retry(chosen(paid.rig, "p0"))
    paid.rig.drain()
    assert len(model.requests) == 2
    assert paid.rig.source("p0").reason != "model_answer_invalid"


@pytest.mark.parametrize(("retry_after", "tasks"), [(0, 1), (90, 2)])
@pytest.mark.parametrize("step", ["_read", "_task"])
def test_a_429_after_a_task_was_taken_is_waited_out_or_counted(paid, retry_after, tasks, step):
    with FakeNstproxy() as service:
        service.by_reference, service.unfinished_replies = True, 1
        answer, refusals = getattr(service, step), [service.rate_limited(retry_after)]

        def throttled(request, *names):
            return refusals.pop() if refusals and request.method == "GET" else answer(request, *names)

        setattr(service, step, throttled)
        service.page("https://shop.example/p", product_page())
        paid.rig.secrets.update(service.environment)
        paid.configure({"via": "nstproxy"})
        assert paid.rig.run({"p": "https://shop.example/p"}) == {"changed": 1}
        assert service.spent == paid.counted(["p"]) == tasks


def test_an_attempts_deadline_bounds_its_provider_and_its_model(paid, model):
    model.reply = lambda _: model.stopped.wait(60) and "{}"
    paid.rig.start(paid.shop(1))
    (attempt,) = paid.rig.worker.work(*paid.rig.dispatch(), seconds=1)
    assert (attempt.outcome, attempt.reason) == ("retry", "timeout")
    assert paid.calls()[0].json()["timeoutOpts"]["milliseconds"] < 1000


def test_the_first_429s_cost_only_what_they_ask(paid):
    paid.service.throttle(6)
    paid.rig.start(paid.shop(1))
    for _ in range(6):
        paid.rig.work(*paid.rig.dispatch())
        assert paid.store.gates().value("provider:context-dev").open_until <= paid.clock.now() + 1
        paid.clock.sleep(5)


@pytest.mark.parametrize("batch_from", [{}, {"batch_from": 1}])
def test_a_bought_pdf_is_read_here_within_its_range(paid, batch_from):
    url, pdf = "https://shop.example/manual", write_pdf("Manual", ["Secret costs.", "Public torque."])
    paid.service.page(url, "<p>Secret costs. Public torque.</p>", pdf=pdf)
    paid.configure({"via": "context-dev", "schema": "none"}, **batch_from)
    assert paid.rig.run([Spec("m", url, pages=(2, 2))]) == {"changed": 1}
    local = read_document(Page(pdf, url), pages=(2, 2))
    assert paid.rig.record("m")["data"] == describe(local).data
