"""A command that was stopped, and what the next one makes of it."""

import os
import random

import pytest

from sitefacts import open_dataset
from sitefacts.laptop import deployment as upkeep
from sitefacts.laptop import resumption
from testkit.embeddings import Embeddings
from testkit.kills import KILLS, Job, Shop
from testkit.pages import product_page
from tests.pipeline.review.doubtful import mismatch


def interrupt(*_):
    raise KeyboardInterrupt


@pytest.fixture
def stopped_refresh(desk, site, monkeypatch):
    """Two sources, and a refresh that was stopped after it had observed them."""
    site.serve("/p", product_page())
    desk.settings()
    desk.manifest({"a": site.url("/p"), "b": site.url("/p")})
    desk.type("run sources.json")
    with monkeypatch.context() as patch:
        patch.setattr("sitefacts.pipeline.changes.sequence_changes", interrupt)
        desk.type("run --refresh", status=130)


def observations():
    return len(open_dataset().history("a"))


def test_a_stopped_refresh_is_finished_once_and_the_next_is_new(desk, stopped_refresh):
    again = desk.type("run --refresh")
    assert ("2 unchanged" in again.stdout, "was stopped" in again.stderr, observations()) == (True, True, 2)
    assert ("was stopped" in desk.type("run --refresh").stderr, observations()) == (False, 3)


@pytest.mark.parametrize("between", ["run", "replay", "remove b"])
def test_a_refresh_after_any_other_change_is_new(desk, stopped_refresh, between):
    desk.type(between)
    desk.type("run --refresh")
    assert observations() == 3


def test_a_refresh_under_other_settings_is_new(desk, stopped_refresh):
    desk.settings("attempts = 2")
    desk.type("run --refresh")
    assert observations() == 3


def test_a_refresh_long_after_a_stopped_one_is_new(desk, stopped_refresh, monkeypatch):
    monkeypatch.setattr(resumption, "RESUME_SECONDS", 0)
    desk.type("run --refresh")
    assert observations() == 3


def test_a_review_stopped_after_its_last_decision_still_reaches_search(desk, site, monkeypatch):
    site.serve("/p", mismatch())
    desk.manifest({"a": site.url("/p")})
    with Embeddings() as model:
        desk.settings(
            "[datasets.default]\nsearch = true\n"
            f'[embedding]\nbase_url = "{model.base_url}"\nmodel = "words-64"'
        )
        desk.type("run sources.json", status=3)
        line = f"review accept {desk.json('review list')[0]['group']} --from text"
        with monkeypatch.context() as patch:
            patch.setattr("sitefacts.pipeline.search.indexing.update_index", interrupt)
            desk.type(line, status=130)
        assert desk.json("search valve") == []
        desk.type(line, status=2)
        assert {hit["source_id"] for hit in desk.json("search valve")} == {"a"}


def test_a_command_that_still_lives_is_not_resumed(tmp_path):
    note = resumption.Note(tmp_path, "default")
    with note.kept("same", "first") as first, note.kept("same", "second") as second:
        assert (first, second) == ("first", "second")


def test_a_run_killed_at_a_random_moment_ends_as_an_undisturbed_one(tmp_path):
    chance = random.Random(1)
    with Shop() as shop, Embeddings() as embeddings:
        job = Job("run", tmp_path, shop, embeddings, pages=24)
        for way in KILLS:
            while not (trial := job.disturb(way, chance.uniform(0.3, 1))).landed:
                pass
            assert trial.faults == []


@pytest.mark.parametrize(
    "module", ["click", "msgspec", "sitefacts.pipeline.runs.plan", "sitefacts.laptop.driver"]
)
def test_ctrl_c_while_the_command_loads_shows_no_traceback(desk, site, monkeypatch, module):
    guard = desk.folder.joinpath(
        os.environ["PYTHONPATH"].split(os.pathsep)[0], "sitecustomize.py"
    ).read_text()
    (desk.folder / "sitecustomize.py").write_text(
        guard
        + f"""
import signal
class Finder:
    def find_spec(self, name, *_):
        if name == {module!r}:
            signal.raise_signal(signal.SIGINT)
sys.meta_path.insert(0, Finder())
"""
    )
    monkeypatch.setenv("PYTHONPATH", str(desk.folder))
    desk.settings()
    desk.manifest({"a": site.url("/p")})
    with desk.start("run sources.json") as run:
        errors = run.communicate(timeout=60)[1]
    assert (run.returncode, errors.strip().startswith("Stopped."), site.requests) == (130, True, [])


def test_a_run_that_cannot_index_says_so_before_it_fetches(desk, site, monkeypatch):
    monkeypatch.setattr(upkeep, "find_spec", lambda name: name != "tantivy")
    desk.settings("[datasets.default]\nsearch = true")
    desk.manifest({"a": site.url("/p")})
    assert 'pip install ".[search]"' in desk.type("run sources.json", status=1).stderr
    assert site.requests == []
