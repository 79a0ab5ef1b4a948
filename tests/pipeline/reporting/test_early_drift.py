"""Drift while a slow host holds the run open."""

import json

import pytest

from sitefacts.domain.clock import HOUR, MINUTE
from sitefacts.pipeline.reporting.drift import current_drift
from sitefacts.pipeline.reporting.early_drift import weigh_open_runs
from sitefacts.pipeline.reporting.reports import report_finished_runs
from sitefacts.pipeline.reporting.status import status
from testkit.web import Site
from tests.pipeline.paid.paying import SHELL
from tests.pipeline.shops import FAST, invoke, reported_run, stock


@pytest.fixture
def redesigned():
    with Site("127.0.0.2") as site:
        yield site


def go_wrong(site, redesigned):
    """The slow host's ids come first, so that the run's own count stops at once."""
    for number in range(6):
        site.serve(f"/p/{number}", "Slow down", 429, {"Retry-After": "3600"})
        redesigned.serve(f"/r/{number}", SHELL)


def held_open(rig, site, redesigned):
    rig.configure(fetch=FAST)
    reported_run(rig, stock(site, 6) | stock(redesigned, 6, "r"))
    go_wrong(site, redesigned)
    run = rig.start(refresh=True)
    rig.drain(patience=6 * MINUTE)
    return run


def test_a_count_resumes_after_each_deadline_and_the_report_keeps_its_drift(
    rig, site, redesigned, monkeypatch
):
    run = held_open(rig, site, redesigned)
    now = rig.clock.now
    calls = 0
    with monkeypatch.context() as patch:
        patch.setattr(rig.clock, "now", lambda: rig.clock.sleep(0.1) or now())
        while not weigh_open_runs(rig.store, rig.name, rig.clock.now() + 1) and calls < 30:
            calls += 1
    assert 0 < calls < 30
    (drift,) = status(rig.store, rig.name, run).drift
    assert drift.sentence == "127.0.0.2: needs_javascript rose from 0% to 100% of 6 pages."
    stock(site, 6)
    rig.drain()
    report_finished_runs(rig.store, rig.name)
    assert status(rig.store, rig.name, run).drift == [drift]


def test_a_run_that_finishes_late_does_not_bring_back_drift_that_is_mended(local_rig, site, redesigned):
    held_open(local_rig, site, redesigned)
    assert weigh_open_runs(local_rig.store, "default")
    local_rig.start(stock(redesigned, 6, "r"), refresh=True)
    local_rig.drain(patience=MINUTE)
    report_finished_runs(local_rig.store, "default")
    stock(site, 6)
    local_rig.clock.sleep(HOUR)
    local_rig.drain()
    report_finished_runs(local_rig.store, "default")
    assert current_drift(local_rig.store, "default") == []


def test_a_command_that_leaves_its_run_open_reports_drift_and_no_fresh_record(site, redesigned, tmp_path):
    config, manifest = tmp_path / "settings.toml", tmp_path / "sources.csv"
    config.write_text('[fetch]\nrequests_per_second = 1000\nallow_networks = ["127.0.0.0/8"]\n')
    sources = stock(site, 6) | stock(redesigned, 6, "r")
    manifest.write_text("id,url\n" + "".join(f"{name},{url}\n" for name, url in sources.items()))
    invoke(tmp_path, "run", manifest, "--config", config)
    go_wrong(site, redesigned)
    invoke(tmp_path, "run", "--refresh")
    found = json.loads(invoke(tmp_path, "status", "--json").stdout)
    assert not found["finished"]
    assert [each["host"] for each in found["drift"]] == [redesigned.host]
    assert [host["fresh"] for host in found["hosts"]] == [0, 0]
