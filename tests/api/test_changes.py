"""What a line of `changes` is about, its filters, and its pages."""

import pytest

from sitefacts import BadInput, open_dataset
from sitefacts.api.changes import spelled_change, spelled_passages
from sitefacts.domain.records import Change
from sitefacts.domain.specs import Spec
from sitefacts.pipeline.changes import outbox_name, read_entries, sequence_changes
from sitefacts.pipeline.reporting import change_lines
from sitefacts.pipeline.reporting.change_filter import ChangeFilter
from testkit.pages import product_page
from tests.pipeline.shops import invoke, observe


@pytest.fixture
def shop(local_rig, site, tmp_path):
    """`a` has risen by a fifth, and `b` by a hundredth as it sold out."""
    specs = [Spec(name, site.url(f"/{name}"), labels={"supplier": name}) for name in "ab"]
    for a, b, stock in (("10.00", "10.00", "InStock"), ("12.00", "10.10", "OutOfStock")):
        site.serve("/a", product_page(a, sku="A"))
        site.serve("/b", product_page(b, sku="B", stock=stock))
        local_rig.run(specs, refresh=True)
    return open_dataset(store=tmp_path / "store")


def commit(rig, generation, fields, *, kind="changed", comparable=True, origin="fetch"):
    change = Change("a", generation, rig.clock.now() + generation, kind, fields, comparable, origin)
    rig.store.table.commit([rig.store.change_outbox("default").put(outbox_name(change), change)])


def found(lines):
    return sorted(f"{line['id']} {line['field'] or line['kind']}" for line in lines)


def test_a_line_says_what_it_is_about(shop, site):
    (line,) = shop.changes(labels={"Supplier": "a"})
    assert line["name"] == shop.record("a")["data"]["name"]
    assert line["url"] == site.url("/a")
    assert line["labels"] == {"supplier": "a"}
    assert spelled_change(line) == "price: 10.00 -> 12.00 EUR (+20.0%)"


def test_each_filter_keeps_its_lines(shop, tmp_path):
    shop.remove("b")
    assert found(shop.changes(fields="price")) == ["a price", "b price", "b removed"]
    assert found(shop.changes(min_change=0.2, kinds="changed")) == ["a price", "b availability"]
    assert found(shop.changes(hosts=["shop.example"])) == []
    assert len(list(shop.changes(hosts=[shop.record("a")["url"]]))) == 4
    printed = invoke(tmp_path, "changes", "--field=price", "--where=supplier=b", "--kind=changed").stdout
    assert printed.endswith("price: 10.00 -> 10.10 EUR (+1.0%)\n")
    assert printed.count("\n") == 1


@pytest.mark.parametrize(
    "wanted", [{"min_change": -1}, {"min_change": "5%"}, {"kinds": "new"}, {"since": "x"}]
)
def test_a_bad_filter_is_refused_at_once(local_rig, site, tmp_path, wanted):
    observe(local_rig, site, product_page())
    with pytest.raises(BadInput):
        open_dataset(store=tmp_path / "store").changes(**wanted)


def test_the_price_includes_its_basis_and_breaks_have_a_size(shop, local_rig):
    cursor = list(shop.changes())[-1]["cursor"]
    commit(local_rig, 10, {"price_quantity": (100, 50)}, comparable=False)
    for generation, price in ((11, "9.10"), (12, "9.90")):
        tiers = [[{"quantity": 10, "price": each}] for each in ("9.00", price)]
        commit(local_rig, generation, {"tiers": tuple(tiers)}, origin="replay")
    lines = shop.changes(cursor, fields=["price", "tiers"], min_change=0.05)
    assert list(map(spelled_change, lines)) == [
        "price_quantity: 100 -> 50 (change of basis)",
        "tiers: 9.00 from 10 -> 9.90 from 10 (replay)",
    ]


def test_pages_give_every_line_once_and_look_at_a_bounded_number(shop, local_rig, monkeypatch):
    for generation in range(10, 260):
        commit(local_rig, generation, {"stock": (0, generation)})
    everything = list(shop.changes())
    pages = [shop.changes().page(70)]
    while pages[-1].older:
        pages.append(shop.changes().page(70, before=pages[-1].older))
    assert pages[0].lines[0] == everything[-1]
    assert (
        sorted((line for page in pages for line in page.lines), key=lambda each: each["cursor"]) == everything
    )
    assert len(shop.changes(everything[-3]["at"]).page().lines) == 3

    monkeypatch.setattr(change_lines, "_MOST_EXAMINED", 200)
    short = shop.changes(fields="price").page()
    assert short.lines == []
    assert found(shop.changes(fields="price").page(before=short.older).lines) == ["a price", "b price"]


def test_a_purged_source_keeps_no_name(shop):
    shop.remove("a", purge=True)
    (line,) = (line for line in shop.changes() if line["id"] == "a")
    assert line["name"] is None
    assert line["price"] is None


def test_a_document_shows_its_passages(library):
    terms = "# Terms\n\nWe ship daily.\n\n## Returns\n\nKeep the box. Return it within {} days. Ask us.\n"
    for days in (30, 30, 14):
        library.fetch({"terms.md": terms.format(days)})
    store = library.rig.store
    sequence_changes(store, "default")
    (line,) = change_lines.described(store, "default", read_entries(store, "default"), ChangeFilter())
    assert spelled_change(line) == "1 passage changed"
    assert spelled_passages(line) == ["Returns", "- Return it within 30 days.", "+ Return it within 14 days."]
