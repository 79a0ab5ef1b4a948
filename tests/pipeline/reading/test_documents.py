"""What may take the place of a document, and who may see it meanwhile."""

import pytest

from sitefacts.demo.pdf import write_pdf
from sitefacts.domain.specs import Spec
from sitefacts.pipeline.search.queries import chunks
from testkit.pages import product_page
from tests.pipeline.review.doubtful import accept, mismatch, outcomes
from tests.pipeline.search.library import RETURNS, SALARIES, TORQUE


def page(title, text):
    return f"<html><title>{title}</title><body><main><h1>{title}</h1><p>{text}</p></main></body></html>"


FITTING = page("Fitting", "Tighten the valve to a maximum torque of 40 Nm. Use sealing tape on the thread.")
MANUAL = write_pdf("Manual", ["Tighten the valve to a maximum torque of 40 Nm."])


def refreshed(local, name, body, kind):
    local.site.serve(f"/{local.name}/{name}", body, 200, {"Content-Type": kind})
    result = local.rig.run(refresh=True)
    local.index()
    return result


def test_old_text_keeps_its_groups_until_its_replacement_is_accepted(local):
    local.add({"pay": SALARIES}, groups=("hr",))
    for path, groups in (("/redacted", ()), ("/other", ("board",)), ("/redacted", ())):
        local.rig.run([Spec("pay", local.site.url(path), groups=groups)])
        for _ in ("before indexing", "after"):
            assert local.found("salary") == local.found("salary", groups=["board"]) == []
            local.index()
        assert local.found("salary", groups=["hr", "board"]) == ["pay"]
        assert [each["groups"] for each in chunks(local.store, local.name)] == ([] if groups else [["hr"]])
    local.site.serve("/redacted", SALARIES, 200, {"Content-Type": "text/markdown"})
    local.rig.run(refresh=True)
    local.index()
    assert local.found("salary") == ["pay"]


@pytest.mark.parametrize(
    ("before", "body", "kind"),
    [
        (FITTING, "no healthy upstream: reset before headers", "text/plain"),
        (MANUAL, page("Hold on", "Our hamsters are having a rest just now, sorry about that."), "text/html"),
        (FITTING, page("Hold on", "Our hamsters are resting."), "text/html"),
    ],
    ids=["text for a page", "a page for a PDF", "no title and little text"],
)
def test_a_short_stranger_is_held_and_can_be_accepted(local, before, body, kind):
    local.add({"a": before})
    assert refreshed(local, "a", body, kind) == {"review": 1}
    [hit] = local.search("torque")
    assert ("40 Nm" in hit.text, hit.stale) == (True, True)
    assert outcomes(accept(local.rig, "a")) == ["accepted"]
    local.index()
    assert not any("40 Nm" in hit.text for hit in local.search("torque"))


@pytest.mark.parametrize(
    ("body", "kind"),
    [(page("Fitting", "Ask a plumber to do it for you."), "text/html"), (TORQUE, "text/markdown")],
    ids=["shortened under its title", "the same text in another kind"],
)
def test_an_ordinary_edit_of_a_short_document_is_not_held(local, body, kind):
    local.add({"a": FITTING})
    assert refreshed(local, "a", body, kind).keys() <= {"changed", "unchanged"}


def test_an_outage_notice_is_retried_and_never_becomes_the_stored_page(local):
    local.add({"a": FITTING})
    stored = local.rig.source("a").page
    local.rig.configure(dataset={"schema": "none", "search": True}, embedding=local.model.settings())
    notice = page("503 Service Unavailable", "Please try again later.")
    assert refreshed(local, "a", notice, "text/html") == {"failed": 1}
    assert [each.reason for each in local.rig.attempts("a")[1:]] == ["outage_page"] * 3
    assert local.rig.source("a").page == stored


@pytest.mark.parametrize("emptied", ["# Valve", "Valve\n=====\n\n## Torque\n"])
def test_a_short_document_that_keeps_only_headings_is_empty(local, emptied):
    local.add({"a": "# Valve\n\nUse 45 Nm."})
    assert local.add({"a": emptied}) == {"failed": 1}
    assert (local.rig.source("a").reason, "45 Nm" in local.search("valve")[0].text) == (
        "retrieval_empty",
        True,
    )


def test_a_range_of_pages_is_never_ignored(local):
    assert local.add({"a": TORQUE, "b": FITTING}, pages=(2, 2)) == {"failed": 2}
    assert {local.rig.source(name).reason for name in "ab"} == {"pages_need_pdf"}


def test_search_alone_reads_ordinary_pages_and_text_files(local):
    local.configure({"schema": "product"})
    local.site.serve("/t.txt", RETURNS, 200, {"Content-Type": "text/plain"})
    assert local.rig.run({"text": local.site.url("/t.txt")}) == {"changed": 1}
    assert local.add({"help": FITTING, "doubtful": mismatch()}) == {"changed": 1, "review": 1}
    assert (local.found("torque")[0], local.found("refund")[0]) == ("help", "text")
    assert local.add({"help": FITTING.replace("40", "45")}) == {"changed": 1}


def test_an_ordinary_page_does_not_replace_a_product_or_meet_a_pin(local):
    local.configure({"schema": "product"})
    local.add({"a": product_page()})
    assert local.add({"a": FITTING}) == local.add({"pinned": FITTING}, sku="V-22") == {"review": 1}
    assert local.rig.record("a")["data"]["price"] == "89.00"


def test_a_text_that_is_cut_short_does_not_replace_the_whole_one(local):
    whole = f"{TORQUE}\n\n{RETURNS}"
    local.add({"a": whole})
    assert local.add({"a": whole[:-40]}) == {"review": 1}
    assert local.rig.record("a")["reason"] == "truncated_body"
    assert "refund your card" in local.search("refund")[0].text


def test_a_damaged_document_does_not_keep_a_short_new_one_out(local):
    local.add({"a": TORQUE})
    for blob in list(local.store.blobs.list("evidence/")):
        local.store.blobs.put(blob.key, b"{")
    assert local.add({"a": RETURNS}) == {"changed": 1}
