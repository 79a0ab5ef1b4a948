import threading

import pytest

from sitefacts.domain.urls import derived_id
from sitefacts.manifests.reading import read_manifest
from testkit.pages import product_page
from testkit.web import Reply
from tests.pipeline.discovery.sites import chain, fetched, index, shop, urlset


@pytest.mark.parametrize("extension", ["csv", "tsv", "json", "jsonl", "xlsx", "txt"])
def test_discover_writes_a_manifest_and_leaves_no_store(desk, site, extension):
    desk.settings()
    urls = [site.url("/products/a?utm_source=feed"), site.url("/products/grün")]
    site.serve("/sitemap.xml", urlset(*urls, "/logo.png"))
    shown = desk.type(f"discover {site.url()} --output found.{extension}").stdout
    assert "Discovery complete: 2 pages" in shown
    assert "2  /products/*" in shown
    assert "1 not_a_page" in shown
    specs = read_manifest((desk.folder / f"found.{extension}").read_bytes(), f"found.{extension}")
    assert [(spec.id, spec.url) for spec in specs] == [(derived_id(url), url) for url in urls]
    assert not desk.store.exists()


def test_without_output_the_manifest_is_the_data_and_incomplete_is_status_3(desk, site):
    desk.settings()
    site.serve("/sitemap.xml", index("/a.xml", "/b.xml"))
    site.serve("/a.xml", urlset("/a"))
    result = desk.type(f"discover {site.url()}", 3)
    assert [spec.url for spec in read_manifest(result.stdout_bytes, "x.csv")] == [site.url("/a")]
    assert "sitemap_failed" in result.stderr
    assert desk.json(f"discover {site.url()}", 3) == [
        {"id": derived_id(site.url("/a")), "url": site.url("/a")}
    ]
    (report,) = desk.json(f"discover {site.url()} --output found.csv", 3)
    assert (report["reasons"], report["patterns"]) == (["sitemap_failed"], {"/*": 1})


def test_finding_nothing_leaves_an_earlier_manifest_alone(desk, site):
    desk.settings()
    (desk.folder / "found.csv").write_text("reviewed")
    desk.type(f"discover {site.url()} --output found.csv", 3)
    assert (desk.folder / "found.csv").read_text() == "reviewed"


@pytest.mark.parametrize(
    "words", ["--output x.doc", "--output no/x.csv", "--max-pages 0", "--include ^/p/.*"]
)
def test_bad_options_are_refused_before_any_request(desk, site, words):
    desk.settings()
    desk.type(f"discover {site.url()} {words}", 2)
    assert not site.requests


def test_a_killed_run_resumes_its_crawl_at_once(desk, site):
    desk.settings(f'[datasets.default.scope]\nurl = "{site.url()}"\ncrawl = true\n')
    paths, reached = chain(site, 5), threading.Event()
    site.handle("/p4", lambda _: reached.set() or (site.stopped.wait() and Reply()))
    with desk.start("run") as process:
        assert reached.wait(60)
        process.kill()
    site.serve("/p4", product_page())
    summary = desk.json("run")[-1]
    assert (summary["outcomes"]["changed"], summary["discovery"]["complete"]) == (5, True)
    assert fetched(site) == dict.fromkeys(paths, 1) | {"/p4": 2}


def test_remove_marks_and_purges(desk, site):
    desk.settings()
    shop(site, "/a", "/b")
    desk.manifest({"a": site.url("/a"), "b": site.url("/b")})
    desk.type("run sources.json")
    desk.type("remove a typo", 2)
    assert desk.type("remove a").stdout == "Removed a\n"
    assert desk.json("remove b --purge") == [
        {"id": "b", "status": "removed", "changed": True, "purged": True}
    ]
    assert [(row["status"], bool(row["data"])) for row in desk.json("export")] == [
        ("removed", True),
        ("removed", False),
    ]
