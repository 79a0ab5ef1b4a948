"""Real processes that are killed, interrupted, doubled up or short of disk."""

import json
import os
import resource
import signal
import threading
import time
from collections import Counter
from pathlib import Path

import pytest

from sitefacts import open_dataset
from testkit.pages import product_page
from testkit.web import Reply

COUNT = 12


@pytest.fixture
def shop(desk, site):
    """Twelve pages. While `shop.held` is clear, requests for them hang."""
    site.held, site.waiting = threading.Event(), threading.Event()

    def answer(request):
        site.waiting.set()
        site.held.wait(30)
        return Reply(product_page(name=f"Part {request.path}"))

    for n in range(COUNT):
        site.handle(f"/p{n}", answer)
    desk.settings()
    desk.manifest({f"s{n}": site.url(f"/p{n}") for n in range(COUNT)})
    yield site
    site.held.set()


def assert_as_if_undisturbed():
    dataset = open_dataset()
    assert [row["status"] for row in dataset.records()] == ["fresh"] * COUNT
    for n in range(COUNT):
        assert len(dataset.history(f"s{n}")) == 1
        assert [attempt["number"] for attempt in dataset.explain(f"s{n}")["attempts"]] == [1]


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_stopped_run_is_finished_by_the_next_and_costs_no_attempt(desk, shop, sent, status):
    with desk.start("run sources.json") as run:
        assert shop.waiting.wait(30)
        run.send_signal(sent)
        errors = run.communicate(timeout=30)[1]
    assert (run.returncode, "Traceback" in errors) == (status, False)
    shop.held.set()
    assert desk.json("run")[-1]["outcomes"]["changed"] == COUNT
    assert_as_if_undisturbed()


def test_two_runs_at_once_share_the_work(desk, shop):
    with desk.start("run sources.json --json") as first, desk.start("run sources.json --json") as second:
        assert shop.waiting.wait(30)
        while len(list(open_dataset().store.open_runs("default").scan())) < 2:
            time.sleep(0.02)
        shop.held.set()
        summaries = [json.loads(run.communicate(timeout=60)[0]) for run in (first, second)]
    assert [(each["finished"], each["total"]) for each in summaries] == [(True, COUNT)] * 2
    assert set(Counter(request.path for request in shop.requests if "/p" in request.path).values()) == {1}
    assert_as_if_undisturbed()


def test_a_full_disk_is_a_clear_error_and_needs_no_repair(desk, shop):
    shop.held.set()

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    with desk.start("run sources.json", preexec_fn=small_disk) as run:
        errors = run.communicate(timeout=60)[1]
    assert (run.returncode, errors.startswith("Error: Cannot use the store"), "Traceback" in errors) == (
        1,
        True,
        False,
    )
    desk.type("run sources.json")
    assert_as_if_undisturbed()


def test_a_file_that_is_no_store_is_a_clear_error(desk):
    desk.store.mkdir()
    (desk.store / "table.sqlite").write_text("Not a database, but long enough to be taken for one. " * 9)
    assert "Cannot use the store" in desk.type("status", status=1).stderr


@pytest.mark.parametrize("trouble", ["os.abort()", "ctypes.PyDLL(None).sleep(60)"], ids=["crash", "hang"])
def test_a_page_that_takes_its_parser_down_costs_only_its_own_source(desk, shop, monkeypatch, trouble):
    # The worker processes load a parser that fails on one page, and a watchdog with a short fuse.
    (desk.folder / "sitecustomize.py").write_text(
        (Path(os.environ["PYTHONPATH"].split(os.pathsep)[0]) / "sitecustomize.py").read_text()
        + f"""
import ctypes, os, resource, turbohtml
import sitefacts.laptop.watchdog
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
sitefacts.laptop.watchdog.PARSE_SECONDS = 2
parse = turbohtml.parse
turbohtml.parse = lambda body, **options: {trouble} if b"poison" in body else parse(body, **options)
"""
    )
    monkeypatch.setenv("PYTHONPATH", str(desk.folder))
    shop.held.set()
    shop.serve("/bad", product_page(extra="poison"))
    desk.settings("attempts = 1")
    desk.manifest({"bad": shop.url("/bad")} | {f"s{n}": shop.url(f"/p{n}") for n in range(COUNT)})
    outcomes = desk.json("run sources.json", status=3)[-1]["outcomes"]
    assert (outcomes["changed"], outcomes["failed"]) == (COUNT, 1)
    assert desk.json("export")[0]["reason"] == "worker_lost"
