import csv
import io
import json

import pytest

from sitefacts.domain.clock import DAY
from sitefacts.domain.specs import Spec
from testkit.pages import product_page
from tests.pipeline.review.doubtful import mismatch, serve
from tests.web.pages import read, texts


def ids(client, query):
    links = read(client.get(f"/records?{query}")).select(".records td.lead a")
    return [each.attr("href").partition("=")[2] for each in links]


@pytest.fixture
def shop(rig, site):
    urls = serve(
        site,
        elbow=product_page("100.00", name="Brass elbow", sku="BE-150"),
        tap=product_page("9.50", name="Müller tap", sku="BE-15"),
        sums=product_page("20.00", name="=SUM(1;2) valve", sku="V-1"),
        doubt=mismatch(),
    )
    site.serve("/old", "", status=301, headers={"Location": urls["tap"]})
    labelled = Spec("acme-elbow", urls["elbow"], labels={"range": "fittings"})
    rig.run(
        [
            labelled,
            Spec("acme-tap", site.url("/old")),
            Spec("sums", urls["sums"]),
            Spec("doubt", urls["doubt"]),
        ]
    )


def test_a_record_is_found_by_name_sku_part_of_an_id_or_its_final_url(client, site, shop):
    assert ids(client, "find=ELBOW+brass") == ["acme-elbow"]
    assert ids(client, "find=muller") == ["acme-tap"]
    assert ids(client, "find=be-15") == ["acme-tap", "acme-elbow"]  # the whole code leads
    assert ids(client, "find=be150") == ["acme-elbow"]
    assert ids(client, "find=me-ta") == ["acme-tap"]
    assert ids(client, f"find={site.url('/tap?utm_source=mail')}") == ["acme-tap"]
    assert ids(client, "find=gasket") == []


def test_records_are_sorted_filtered_and_paged(client, shop, monkeypatch):
    assert ids(client, "sort=data.price") == ["acme-tap", "sums", "acme-elbow", "doubt"]
    assert ids(client, "sort=-data.price") == ["acme-elbow", "sums", "acme-tap", "doubt"]
    assert ids(client, "status=missing&host=127.0.0.1&reason=evidence_mismatch") == ["doubt"]
    assert ids(client, "label=range%3Dfittings") == ["acme-elbow"]
    assert ids(client, "coverage=in_review&outcome=review") == ["doubt"]
    read(client.get("/records?sort=nothing"), 400)
    monkeypatch.setattr("sitefacts.web.records.PAGE_SIZE", 2)
    following = read(client.get("/records?sort=-data.price&status=fresh")).select_one("[data-key=j]")
    assert ids(client, following.attr("href").partition("?")[2]) == ["acme-tap"]


def test_a_download_has_the_rows_as_shown_and_no_formula(client, shop):
    links = read(client.get("/records?status=fresh&sort=data.price")).select(".heading a")
    with client.get(links[0].attr("href")) as table, client.get(links[1].attr("href")) as lines:
        names = [row["name"] for row in csv.DictReader(io.StringIO(table.text))]
        assert names == ["Müller tap", "'=SUM(1;2) valve", "Brass elbow"]
        assert [json.loads(line)["id"] for line in lines.text.splitlines()] == [
            "acme-tap",
            "sums",
            "acme-elbow",
        ]
        assert table.headers["Content-Disposition"] == "attachment; filename=default.csv"


def test_a_large_dataset_catches_up_in_the_background(client, console, rig, site, shop, monkeypatch):
    monkeypatch.setattr("sitefacts.api.catalogue._SMALL", 0)
    console.open("default").finder.prepare(60)
    assert ids(client, "find=gasket") == []
    rig.run(serve(site, new=product_page(name="Gasket")))
    assert read(client.get("/records?find=gasket")).select("[data-busy] .behind")
    console.open("default").finder._task.wait()
    assert ids(client, "find=gasket") == ["new"]
    assert not read(client.get("/records")).select(".behind")


def test_no_page_waits_for_the_first_reading_of_a_large_dataset(client, console, shop, monkeypatch):
    everything = ids(client, "")
    monkeypatch.setattr("sitefacts.api.catalogue._SMALL", 0)
    monkeypatch.setattr("sitefacts.api.catalogue._MEANWHILE", 1)
    finder = console.open("default").finder
    finder._catalogue = None
    with finder._turn:  # the reading cannot begin
        assert ids(client, "") == everything[:1]
        assert "still being read" in client.get("/records").text
        assert [client.get(path).status_code for path in ("/", "/run", "/changes")] == [200] * 3
    finder._task.wait()
    assert ids(client, "") == everything


def test_the_columns_are_those_of_the_schema_and_hold_no_json(client, rig, site):
    texts_of = {"type": "array", "items": {"type": "string"}}
    schema = {"type": "object", "properties": {"title": {"type": "string"}, "skills": texts_of}}
    rig.configure(dataset={"schema": schema, "fields": {"title": {"css": "h1"}, "skills": {"css": "li"}}})
    about = "<p>We are looking for a fitter to join our workshop in the spring.</p>" * 4
    rig.run(
        serve(site, job=f"<html><body><h1>Fitter</h1>{about}<ul><li>Welding<li>Brazing</ul></body></html>")
    )
    page = read(client.get("/records"))
    assert texts(page, "thead th") == ["Title", "Skills", "Status", "Last changed", "Retrieved"]
    assert texts(page, "[data-label=Skills]") == ["Welding, Brazing"]
    assert "Welding, Brazing" in texts(read(client.get("/record?id=job")), ".fields td")


def test_the_history_tells_each_price_its_date_and_what_was_sold_out(client, rig, site):
    dates = []
    for price in ("1000000.00", "1200000.00", "1200000.00", "1000000.00", None, "1100000.00"):
        rig.run(serve(site, a=product_page(price, stock="InStock" if price else "OutOfStock")), refresh=True)
        dates.append(rig.record("a")["provenance"]["changed_at"][:10])
        rig.clock.sleep(DAY)
    page = read(client.get("/record?id=a"))
    assert texts(page, ".history .price") == [
        "1100000.00 EUR +10.0%",
        "sold out",
        "1000000.00 EUR −16.7%",
        "1200000.00 EUR +20.0%",
        "1000000.00 EUR",
    ]
    assert [each[:10] for each in texts(page, ".history time")] == sorted(set(dates), reverse=True)
    assert "sold out" in texts(page, ".chart text")


def test_a_record_shows_its_basis_and_its_breaks(client, rig, site):
    breaks = "<table><tr><th>Quantity<th>Price<tr><td>1+<td>EUR 89.00<tr><td>10+<td>EUR 80.00</table>"
    rig.run(serve(site, a=product_page(extra=breaks).replace("89.00</p>", "89.00 excl. VAT</p>")))
    page = read(client.get("/record?id=a"))
    assert texts(page, ".terms dd")[:2] == ["EUR", "excluded"]
    assert texts(page, ".breaks b") == ["89.00", "80.00"]
