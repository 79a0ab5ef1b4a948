"""What a digest tells, and what it keeps quiet about."""

import pytest

from sitefacts import open_dataset
from sitefacts.domain.clock import HOUR
from sitefacts.domain.specs import Spec
from sitefacts.pipeline.alerts.queueing import queue_early_digests
from testkit.pages import product_page
from tests.pipeline.lists.supplier import JSON, as_feed, priced

SCHEMA = {"type": "object", "properties": {"price": {"type": "string"}}, "required": ["price"]}


@pytest.fixture
def dataset(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return open_dataset(store=tmp_path / "store")


def told(messages):
    return [f"{line['id']} {line['new'] or line['kind']}" for each in messages for line in each["changes"]]


def problems(messages):
    return [
        f"{one['kind']} {one['reason']} {one['sources']}" for each in messages for one in each["problems"]
    ]


def two_prices(first, second, token):
    words = "A valve of brass, for water and for heating. " * 10
    return f"<title>Valve</title><h1>Valve</h1><p>{words}<b>{first}</b> <i>{second}</i><u>{token}</u>"


@pytest.mark.parametrize(
    ("page", "news"),
    [(("12.00", "10.00", "x"), []), (("12.00", "10.00", "y"), []), (("13.20", "11.00", "y"), ["a 11.00"])],
    ids=["the same page", "another token", "a real move"],
)
def test_a_changed_rule_is_no_news_unless_the_page_has_moved_too(hooked, dataset, page, news):
    hooked.configure(schema=SCHEMA, fields={"price": "b"})
    hooked.offer(a=two_prices("12.00", "10.00", "x"))
    hooked.configure(schema=SCHEMA, fields={"price": "i"})
    assert told(hooked.offer(a=two_prices(*page))) == news
    assert len(list(dataset.changes())) == 1


def test_a_replay_is_no_news(hooked, dataset):
    hooked.configure(schema=SCHEMA, fields={"price": "b"})
    hooked.offer(a=two_prices("12.00", "10.00", "x"))
    hooked.configure(schema=SCHEMA, fields={"price": "i"})
    dataset.replay()
    assert [line["origin"] for line in dataset.changes()] == ["replay"]
    assert hooked.run() == []


def test_a_held_move_is_news_once_accepted_and_its_undoing_is_not(hooked, dataset):
    hooked.offer(a="10.00", b="10.00")
    assert problems(hooked.offer(a="99.00")) == ["review suspicious_change 1"]
    assert hooked.run() == []
    dataset.review.accept("a")
    sent = hooked.offer(a="99.00", b="98.00")
    assert told(sent) == ["a 99.00"]
    assert problems(sent) == ["review suspicious_change 1"]
    dataset.review.undo()
    dataset.remove("b")
    assert told(hooked.run()) == []


def test_a_move_that_was_accepted_and_undone_before_its_digest_is_no_news(hooked, dataset):
    hooked.offer(a="10.00")
    hooked.offer(a="99.00")
    dataset.review.accept("a")
    dataset.review.undo()
    assert told(hooked.run()) == []
    dataset.review.accept("a")
    assert told(hooked.run()) == ["a 99.00"]


def test_later_items_are_news_and_a_missing_one_is_no_problem(hooked, site):
    site.serve("/feed", as_feed(priced(20)), headers=JSON)
    assert hooked.run([Spec("acme", site.url("/feed"), many=True)]) == []
    site.serve("/feed", as_feed(priced(20, 1)), headers=JSON)
    sent = hooked.run()
    assert told(sent) == ["acme/A20 added"]
    assert problems(sent) == []
    hooked.rig.clock.sleep(25 * HOUR)
    assert told(hooked.run()) == ["acme/A0 removed"]


@pytest.mark.parametrize("with_manifest", [False, True])
def test_a_folders_later_file_is_news_and_a_missing_one_is_no_problem(hooked, tmp_path, with_manifest):
    hooked.configure(schema="none")
    (folder := tmp_path / "docs").mkdir()
    (folder / "old.md").write_text("# Parking\n\nPark behind the warehouse.\n")
    manifest = [Spec("docs", file=str(folder))]
    assert hooked.run(manifest) == []
    (folder / "old.md").rename(folder / "new.md")
    sent = hooked.run(manifest if with_manifest else None)
    assert told(sent) == ["docs/new.md added"]
    assert problems(sent) == []


def test_a_page_that_a_later_refresh_discovers_is_news(hooked, site):
    def refreshed(*names):
        for name in names:
            site.serve(f"/{name}", product_page("10.00", sku=name))
        site.serve("/sitemap.xml", "\n".join(site.url(f"/{name}") for name in names))
        return [(line["kind"], line["url"]) for each in hooked.run() for line in each["changes"]]

    hooked.configure(scope={"url": site.url("/")})
    assert refreshed("a") == []
    assert refreshed("a", "b") == [("added", site.url("/b"))]


def test_a_failing_host_is_told_once_and_again_after_it_has_recovered(hooked, site):
    hooked.offer(a="10.00", b="10.00")
    site.serve("/a", "", 404)
    assert problems(hooked.run()) == ["failing not_found 1"]
    site.serve("/a", "", 403)
    assert hooked.run() == []
    assert hooked.offer(a="10.00") == []
    site.serve("/a", "", 404)
    assert problems(hooked.run()) == ["failing not_found 1"]


def test_a_problem_counts_each_of_its_reasons(hooked, site):
    hooked.offer(a="10.00", b="10.00", c="10.00")
    for name, status in {"a": 404, "b": 404, "c": 403}.items():
        site.serve(f"/{name}", "", status)
    [problem] = hooked.run()[0]["problems"]
    assert problem["detail"].endswith("3 sources failing (2 not_found, 1 access_denied).")


def test_drift_is_told_once(hooked):
    names = [f"p{number}" for number in range(12)]
    hooked.offer(**dict.fromkeys(names, "10.00"))
    assert "drift suspicious_change 12" in problems(hooked.offer(**dict.fromkeys(names, "99.00")))
    assert hooked.run() == []


def test_an_alert_hears_only_of_its_own_labels_and_sizes(hooked, site):
    hooked.configure({"to": "${HOOK}", "labels": {"Supplier": "acme"}, "min_change": 0.05})
    suppliers = {"a": "acme", "b": "acme", "c": "other", "d": "other"}
    specs = [Spec(name, site.url(f"/{name}"), labels={"supplier": suppliers[name]}) for name in suppliers]
    for prices in (["10.00"] * 4, ["10.50", "10.40", "12.00", "99.00"]):
        for name, price in zip(suppliers, prices, strict=True):
            site.serve(f"/{name}", product_page(price, sku=name))
        sent = hooked.run(specs)
    assert told(sent) == ["a 10.50"]
    assert problems(sent) == []


def test_a_host_that_keeps_its_run_open_is_told_of_once_with_the_news_so_far(hooked, site):
    rig = hooked.rig
    hooked.offer(a="10.00", b="10.00")
    site.serve("/a", product_page("11.00", sku="a"))
    site.serve("/b", "", 429, {"Retry-After": "3000"})
    rig.start(refresh=True)
    for ticket in rig.dispatch():
        rig.work(ticket)
    queue_early_digests(rig.store, rig.name)
    assert hooked.send() == []
    rig.clock.sleep(HOUR / 4)
    rig.dispatch()
    for _ in range(2):
        queue_early_digests(rig.store, rig.name)
    (message,) = hooked.send()
    assert not message["finished"]
    assert told([message]) == ["a 11.00"]
    assert [each["kind"] for each in message["problems"]] == ["failing"]


def test_a_restricted_documents_passages_stay_out(hooked, site):
    hooked.configure(schema="none", search=True)
    specs = [Spec("open", site.url("/terms.md")), Spec("closed", site.url("/terms.md"), groups=("legal",))]
    for days in (30, 14):
        text = f"# Terms\n\nWe ship daily. Return it within {days} days.\n"
        site.serve("/terms.md", text, headers={"Content-Type": "text/markdown"})
        sent = hooked.run(specs)
    assert {line["id"]: "passages" in line for line in sent[0]["changes"]} == {"open": True, "closed": False}


def test_a_held_list_is_one_problem_and_its_items_are_none(hooked, site):
    site.serve("/feed", as_feed(priced(6)), headers=JSON)
    hooked.run([Spec("acme", site.url("/feed"), many=True)])
    site.serve("/feed", as_feed(priced(2)), headers=JSON)
    assert problems(hooked.run()) == ["review list_shrank 1"]
