"""Fields and schemas of one's own, from a run to its changes, review and exports."""

import pytest

from sitefacts.demo.pdf import write_pdf
from sitefacts.domain.specs import Spec
from sitefacts.pipeline.changes import changes
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.reporting.explain import explain
from sitefacts.pipeline.worker.replay import Replay
from testkit.model import Model, copying
from testkit.pages import product_page
from testkit.web import Reply
from tests.extraction.pages import DATE, DECIMAL, NUMBER, TEXT
from tests.pipeline.review.doubtful import accept, chosen, mismatch, reviewer
from tests.pipeline.shops import FAST, invoke, observe

OWN = {
    "name": {"type": "string"},
    "sku": TEXT,
    "price": NUMBER,
    "currency": TEXT,
    "availability": {"enum": ["in_stock", "out_of_stock", "unknown"]},
    "source_url": {"type": "string", "format": "uri"},
    "extracted_at": {"type": "string", "format": "date-time"},
}
NOTICE = {"reference": TEXT, "closes": DATE, "budget": DECIMAL}
PDF = write_pdf(
    "Tender", ["# Tender\nReference: T-17\nWe need valves.", "Closes on: 3 May 2027\nBudget EUR 1,200.00"]
)


def use(rig, properties=OWN, model=None, **rules):
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    rig.configure(fetch=FAST, dataset={"schema": schema, **rules}, **({"model": model} if model else {}))
    return rig


@pytest.fixture
def own(local_rig):
    return use(local_rig, mapper="product")


def evidence_found(rig):
    return explain(rig.store, rig.name, "a")["audit"]["evidence_found"]


def test_the_pipelines_fields_are_never_a_change(own, site):
    observe(own, site, product_page())
    first = own.record("a")
    own.clock.sleep(3600)
    assert observe(own, site, product_page(extra="<p>Thank you</p>")) == {"unchanged": 1}
    record = own.record("a")
    assert record["data"]["source_url"] == site.url("/a")
    assert (
        record["data"]["extracted_at"] == record["provenance"]["extracted_at"] > first["data"]["extracted_at"]
    )
    assert record["provenance"]["changed_at"] == first["provenance"]["changed_at"]
    assert own.history("a")[-1]["data"] == record["data"]
    assert [row.value.record for row in own.store.observations(own.name, "a").scan()][-1] is None
    assert evidence_found(own) == dict.fromkeys(["name", "sku", "price", "currency", "availability"], True)
    use(own, mapper="product", locale="en")
    [replayed] = Replay(own.store, own.name, saved_settings(own.store, own.name)).over()
    assert replayed.outcome == "unchanged"
    assert list(changes(own.store, own.name)) == []


@pytest.mark.parametrize(
    "page",
    [product_page("445.00"), product_page(currency="USD"), product_page(name="Pump", sku="P-9")],
    ids=["fivefold", "currency", "another product"],
)
def test_a_schema_of_ones_own_gets_a_products_checks_even_for_fields_that_it_lacks(local_rig, site, page):
    rig = use(local_rig, {"price": NUMBER}, mapper="product")
    observe(rig, site, product_page())
    assert observe(rig, site, page) == {"review": 1}
    assert rig.record("a")["reason"] == "suspicious_change"
    assert rig.record("a")["data"] == {"price": 89}


def test_a_ruling_holds_at_a_later_time(own, site):
    observe(own, site, mismatch())
    accept(own, "a", {"price": "text"})
    own.clock.sleep(3600)
    assert observe(own, site, mismatch(extra="<p>Thank you</p>")) == {"unchanged": 1}
    assert own.record("a")["data"]["price"] == 79


@pytest.mark.parametrize("rules", [{"mapper": "product"}, {"fields": {"name": "h1", "price": ".price"}}])
def test_a_wrong_product_stays_held_once_its_page_is_clear(local_rig, site, rules):
    rig = use(local_rig, {"name": TEXT, "price": NUMBER}, **rules)
    observe(rig, site, mismatch(extra="<p class=price>EUR 70.00</p>"))
    reviewer(rig).reject(chosen(rig, "a"), "wrong_product")
    assert observe(rig, site, product_page()) == {"review": 1}
    assert observe(rig, site, product_page(name="Garden pump", sku="P-9")) == {"changed": 1}


def test_an_extra_field_is_no_news_until_it_changes(local_rig, site):
    rig = local_rig
    observe(rig, site, product_page(extra="<p>Material: Brass</p>"))
    rig.configure(dataset={"sites": {"127.0.0.1": {"extra_fields": {"material": {"labels": ["Material"]}}}}})
    assert observe(rig, site, product_page(extra="<p>Material: Brass</p>")) == {"unchanged": 1}
    assert rig.record("a")["data"]["material"] == "Brass"
    observe(rig, site, product_page(extra="<p>Material: Steel</p>"))
    assert [(line.field, line.new) for line in changes(rig.store, rig.name)] == [("material", "Steel")]
    rig.configure()
    assert rig.run(refresh=True) == {"unchanged": 1}


def test_explain_calls_an_inferred_value_inferred(local_rig, site, tmp_path):
    with Model({"use": {"value": "plumbing", "quotes": ["Ball valve"]}}) as model:
        local_rig.configure(
            model={"base_url": model.base_url, "name": "small"},
            dataset={"extra_fields": {"use": {"mapper": "model", "inferred": True}}},
        )
        observe(local_rig, site, product_page())
    shown = invoke(tmp_path, "explain", "a")
    [line] = [each for each in shown.stdout.splitlines() if "plumbing" in each]
    assert shown.exit_code == 0
    assert 'inferred by a model from "Ball valve"' in line
    assert "found" not in line


def read_file(rig, site, name, body, media_type):
    site.handle(f"/{name}", lambda _: Reply(body, headers={"Content-Type": media_type}))
    rig.run({"a": site.url(f"/{name}")}, refresh=True)
    return rig.record("a")


def test_a_pdf_is_mapped_by_labels_and_its_evidence_names_the_page(local_rig, site):
    rig = use(local_rig, NOTICE, fields={"closes": {"labels": ["Closes on"]}})
    record = read_file(rig, site, "a.pdf", PDF, "application/pdf")
    assert record["data"] == {"reference": "T-17", "closes": "2027-05-03", "budget": "1200.00"}
    assert [found[0]["locator"] for found in record["evidence"].values()] == ["page 1", "page 2", "page 2"]
    assert evidence_found(rig) == dict.fromkeys(NOTICE, True)


def test_a_products_sheet_has_a_currency_and_a_products_checks(own, site):
    record = read_file(own, site, "a.txt", "Name: Gate valve\nPrice: £12.40", "text/plain")
    assert record["data"]["currency"] == "GBP"
    assert all(evidence_found(own).values())
    record = read_file(own, site, "a.txt", "Name: Gate valve\nPrice: £124.00", "text/plain")
    assert record["reason"] == "suspicious_change"


def test_a_lists_item_passes_its_audit_and_gets_a_products_checks(own, site):
    for price in ("1.20", "12.00"):
        rows = f"sku,name,price\nA1,Elbow,{price}\nA2,Tee,2.20\n"
        site.handle("/l.csv", lambda _, rows=rows: Reply(rows, headers={"Content-Type": "text/csv"}))
        own.run([Spec("l", site.url("/l.csv"), many=True)], refresh=True)
    assert own.record("l/A1")["reason"] == "suspicious_change"
    found = explain(own.store, own.name, "l/A2")["audit"]["evidence_found"]
    assert found == dict.fromkeys(["name", "sku", "price"], True)


def test_a_pdf_is_mapped_by_a_model(local_rig, site):
    with Model(copying(reference=r"Reference: (\S+)")) as model:
        rig = use(local_rig, {"reference": TEXT}, {"base_url": model.base_url, "name": "m"}, mapper="model")
        record = read_file(rig, site, "a.pdf", PDF, "application/pdf")
    assert record["evidence"] == {
        "reference": [{"method": "model", "locator": "page 1", "quote": "Reference: T-17"}]
    }


@pytest.mark.parametrize("search", [False, True])
def test_a_document_that_the_rules_cannot_read_is_refused(local_rig, site, search):
    rig = use(local_rig, {"title": TEXT}, fields={"title": "h1"}, search=search)
    record = read_file(rig, site, "a.txt", "Tender\nWe need valves.", "text/plain")
    assert record["status"] == "missing"
    assert record["reason"] == "rules_needed"


def test_a_reviewer_types_a_value_that_a_text_file_states(local_rig, site):
    rig = use(local_rig, NOTICE, fields={"reference": {"pattern": r"\bT-\d+"}})
    table = "| Item | Value |\n|---|---|\n| **Budget** | EUR 900.00 |"
    text = f"# Tender T-17\n\nIt replaces T-9.\n\n{table}\n\nBy 3 May 2027"
    assert read_file(rig, site, "a.md", text, "text/markdown")["reason"] == "selector_ambiguous"
    accept(rig, "a", {"reference": 1}, {"closes": "2027-05-03"})
    record = rig.record("a")
    assert record["data"] == {"reference": "T-17", "closes": "2027-05-03", "budget": "900.00"}
    assert record["evidence"]["closes"][0]["locator"] == "line 9"
    assert evidence_found(rig) == dict.fromkeys(NOTICE, True)
