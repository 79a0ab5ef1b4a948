import json
import subprocess
import sys

import pytest

from sitefacts.domain.discoveries import Discovery
from sitefacts.pipeline.discovery.coverage import discoveries
from sitefacts.pipeline.reporting.reports import report_finished_runs, run_report
from sitefacts.pipeline.reporting.status import status
from sitefacts.pipeline.runs import summary
from testkit.pages import product_page
from tests.pipeline.shops import FAST, invoke, reported_run, stock

ARTICLE = (
    "<html><head><title>Our story</title></head><body><h1>Our story</h1>"
    + "<p>We began in a small workshop by the river, and have made things there since.</p>" * 10
)


def mixed(site):
    site.serve("/empty", "<html><body></body></html>")
    site.serve("/story", ARTICLE)
    site.serve("/denied", "No.", 403)
    return stock(site, 2) | {name: site.url(f"/{name}") for name in ("empty", "story", "denied", "lost")}


def test_the_funnel_and_coverage_account_for_every_source(rig, site):
    run_id = reported_run(rig, mixed(site))
    found = status(rig.store, rig.name)
    funnel, coverage = found.report.funnel, found.coverage
    assert (found.run, found.finished, found.all_accepted, found.blocked) == (run_id, True, False, None)
    assert sum(found.outcomes.values()) == found.total == found.done == 6
    assert (funnel.submitted, funnel.retrieved, funnel.meaningful, funnel.accepted) == (6, 4, 3, 2)
    assert set(funnel.reasons) == {"retrieval_empty", "not_a_product", "access_denied", "not_found"}
    assert (coverage.accepted, coverage.empty, coverage.in_review, coverage.failed, coverage.gone) == (
        2,
        1,
        1,
        1,
        1,
    )
    assert not coverage.complete
    assert found.report.breakdowns["template"]["/p/*"].accepted == 2
    assert all(
        sum(part.submitted for part in parts.values()) == 6 for parts in found.report.breakdowns.values()
    )
    assert funnel.p95_seconds["end_to_end"] > 0
    assert [(host.host, host.fresh, host.missing) for host in found.hosts] == [("127.0.0.1", 2, 4)]


def test_a_later_small_or_skipped_run_leaves_the_funnel_of_the_real_one(local_rig, site):
    sources = stock(site, 6)
    real = reported_run(local_rig, sources)
    reported_run(local_rig, sources)
    small = reported_run(local_rig, {"p0": sources["p0"]}, refresh=True)
    found = status(local_rig.store, "default")
    assert (found.run, found.report.run, found.report.funnel.submitted) == (small, real, 6)
    assert status(local_rig.store, "default", small).report.funnel.submitted == 1
    assert status(local_rig.store, "default", real).total == 6


def test_a_run_that_was_killed_before_its_report_still_shows_its_funnel(local_rig, site):
    reported_run(local_rig, stock(site, 3))
    local_rig.run(refresh=True)
    found = status(local_rig.store, "default")
    assert (found.report.run, found.report.funnel.accepted) == (found.run, 3)


@pytest.mark.parametrize("members_read", [2000, 0])
def test_an_open_run_shows_its_progress(local_rig, site, monkeypatch, members_read):
    monkeypatch.setattr(summary, "_MOST_MEMBERS_READ", members_read)
    local_rig.start(stock(site, 5))
    for ticket in local_rig.dispatch()[:2]:
        local_rig.work(ticket)
    found = status(local_rig.store, "default")
    assert (found.finished, found.all_accepted, found.done, found.coverage.queued) == (False, False, 2, 3)
    tallied = {"changed": 2, "pending": 3} if members_read else {"pending": 5}
    assert {name: count for name, count in found.outcomes.items() if count} == tallied
    assert found.report.funnel.accepted == (2 if members_read else 0)


def test_a_newer_run_does_not_hide_an_open_one(local_rig, site):
    first = local_rig.start(stock(site, 3))
    local_rig.start(stock(site, 1, "q"))
    assert [(each.run, each.total) for each in status(local_rig.store, "default").other_open_runs] == [
        (first, 3)
    ]


@pytest.mark.parametrize("complete", [True, False])
def test_coverage_is_complete_only_if_discovery_was(local_rig, site, complete):
    reported_run(local_rig, stock(site, 2))
    discovery = Discovery("scope", 0, finished=True, complete=complete, discovered=2, not_seen=1)
    discoveries(local_rig.store).update("default", lambda _: discovery)
    found = status(local_rig.store, "default")
    assert found.all_accepted
    assert (found.coverage.complete, found.coverage.discovered, found.coverage.not_seen) == (complete, 2, 1)


def test_sources_that_share_an_address_or_content_are_duplicates(local_rig, site):
    sources = stock(site, 4)
    site.serve("/copy", product_page(sku="P-1"))
    for name in ("blank-1", "blank-2"):
        site.serve(f"/{name}", "<html></html>")
    reported_run(local_rig, sources)
    extra = {name: site.url(f"/{name}") for name in ("copy", "blank-1", "blank-2")}
    reported_run(local_rig, extra | {"tracked": sources["p0"] + "?utm_source=mail"})
    funnel = status(local_rig.store, "default").report.funnel
    assert (funnel.duplicates, funnel.duplicate_rate) == (4, 0.5)


def test_credits_of_failures_count_towards_each_accepted_record(local_rig, site, monkeypatch):
    from sitefacts.pipeline.worker import work

    def paid(job, visit, retrieve=work.retrieve):
        job.attempt.credits += 3
        return retrieve(job, visit)

    monkeypatch.setattr(work, "retrieve", paid)
    reported_run(local_rig, stock(site, 2) | {"lost": site.url("/lost")})
    funnel = status(local_rig.store, "default").report.funnel
    assert (funnel.credits, funnel.credits_per_accepted) == (9, 4.5)


def test_a_finished_run_is_announced_again_if_announcing_failed(local_rig, site):
    run_id, heard = local_rig.start(stock(site, 1)), []
    local_rig.drain()
    with pytest.raises(ZeroDivisionError):
        report_finished_runs(local_rig.store, "default", lambda _: 1 / 0)
    for _ in range(2):
        report_finished_runs(local_rig.store, "default", heard.append)
    assert heard == [run_report(local_rig.store, "default", run_id)]


def test_the_command_prints_text_and_json(local_rig, site, tmp_path):
    local_rig.configure(fetch=FAST)
    run_id = reported_run(local_rig, mixed(site))
    text = invoke(tmp_path, "status", "--by", "template").stdout
    assert "6 submitted > 4 retrieved" in text
    assert "/p/*" in text
    assert json.loads(invoke(tmp_path, "status", run_id, "--json").stdout)["outcomes"]["changed"] == 2
    assert invoke(tmp_path, "status", "no-such-run").exit_code == 2


def test_the_command_loads_neither_the_extractor_nor_a_client():
    heavy = "{'sitefacts.extraction', 'httpx', 'botocore'}"
    code = f"import sys, sitefacts.cli.status; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
