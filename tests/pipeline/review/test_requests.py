"""A request is whole: it survives a kill at any commit, and its rule decides nothing unseen."""

import shutil
from contextlib import closing
from itertools import count

import pytest

from sitefacts.domain.errors import BadInput
from sitefacts.pipeline.changes import changes
from sitefacts.pipeline.core import decision_log as log
from sitefacts.pipeline.reading.choices import Choice
from sitefacts.pipeline.review import listings, requests, site_rules
from sitefacts.pipeline.review.selection import Wanted
from sitefacts.storage.local import open_local
from testkit.pages import product_page
from tests.harness import Killed, Rig
from tests.pipeline.review.doubtful import (
    accept,
    ask,
    forget,
    largest,
    mismatch,
    reject,
    remember,
    reviewer,
    serve,
    undo,
    waiting,
)


def state(rig):
    rows = [row.value for row in log.newest_first(rig.store, rig.name)]
    return {
        "records": [(rig.record(name)["status"], rig.record(name)["data"]) for name in "abcdz"],
        "history": [[(each["origin"], each["data"]) for each in rig.history(name)] for name in "abcdz"],
        "changes": sorted(repr((line.id, line.old, line.new)) for line in changes(rig.store, rig.name)),
        "log": [(each.decision, each.action, each.id, bool(each.undone_by)) for each in rows],
        "rules": site_rules.remembered(rig.store, rig.name),
        "waiting": waiting(rig),
    }


def accept_group(rig, group):
    ask(rig, requests.accept, Wanted([group]), Choice())


def remember_for_group(rig, group):
    ask(rig, requests.accept, Wanted([group]), Choice(typed={"price": "79.00"}), {})


def remember_for_one(rig, _):
    remember(rig, "a")


@pytest.mark.parametrize(
    ("before", "command"),
    [
        (None, accept_group),
        (None, remember_for_group),
        (None, remember_for_one),
        (remember_for_one, lambda rig, _: forget(rig)),
        (remember_for_one, lambda rig, _: undo(rig)),
        (accept_group, lambda rig, _: undo(rig)),
    ],
    ids=["accept", "group and rule", "rule", "forget", "undo a rule", "undo a group"],
)
def test_killed_at_any_commit_and_asked_again_it_ends_as_undisturbed(
    local_rig, site, tmp_path, before, command
):
    rig = local_rig
    rig.run(serve(site, b=product_page("16.00"), d=product_page("900.00")))
    doubtful = {"a": mismatch(), "b": mismatch("15.00", "17.00"), "c": mismatch("5.00"), "d": mismatch()}
    rig.run(serve(site, **doubtful, z=mismatch()), refresh=True)
    reject(rig, "z")  # an earlier decision, which must stand
    group = largest(rig)
    if before:
        before(rig, group)

    def ending(fatal):
        """None if the command has fewer commits."""
        store = open_local(shutil.copytree(tmp_path / "store", tmp_path / f"copy-{fatal}"))
        with closing(store.table):
            copy, commit, commits = Rig(store), store.table.commit, count(1)
            copy.clock.time = rig.clock.time

            def dying(writes):
                if next(commits) == fatal:
                    raise Killed
                commit(writes)

            store.table.commit = dying
            try:
                command(copy, group)
                return None if fatal else state(copy)
            except Killed:
                actions = {each[1] for each in state(copy)["log"]}
                assert command is accept_group or before or ("accept" in actions) == ("remember" in actions)
                command(copy, group)
                return state(copy)

    undisturbed = ending(0)
    for fatal in count(1):
        if (ended := ending(fatal)) is None:
            break
        assert ended == undisturbed, fatal
    assert fatal > 3


def test_a_replay_that_an_undo_overtakes_stores_nothing_more(local_rig, site):
    rig = local_rig
    rig.run(serve(site, **dict.fromkeys("abc", mismatch())))
    replay = iter(requests.accept(reviewer(rig), Wanted(["a"]), Choice(), {}).replay)
    next(replay)
    undo(rig)
    list(replay)
    assert waiting(rig) == {"evidence_mismatch": 3}


def test_a_refused_request_leaves_nothing_to_go_on_with(local_rig, site):
    local_rig.run(serve(site, a=mismatch()))
    remember(local_rig, "a")
    with pytest.raises(BadInput, match="No page was read"):
        remember(local_rig, "a")


@pytest.fixture
def moved(rig, site):
    """When the group was seen. One of its pages has changed since."""
    rig.run(serve(site, a=mismatch(), b=mismatch("15.00", "17.00")))
    listings.note_listing(rig.store, rig.name, largest(rig))
    seen_at = rig.clock.now()
    rig.run(serve(site, b=mismatch("999.00", "17.00")), refresh=True)
    return seen_at


@pytest.mark.parametrize("whole_group", [True, False])
@pytest.mark.parametrize("says_when", [True, False])
def test_a_rule_is_refused_if_a_page_of_its_host_has_changed_unseen(rig, moved, whole_group, says_when):
    wanted = Wanted([largest(rig) if whole_group else "a"], seen_at=moved if says_when else None)
    with pytest.raises(BadInput, match=r"^b .*Nothing was changed"):
        ask(rig, requests.accept, wanted, Choice(), {})
    assert site_rules.remembered(rig.store, rig.name) == {}
    assert waiting(rig) == {"evidence_mismatch": 2}


def test_a_preview_shows_what_the_decision_and_the_rule_then_do(local_rig, site):
    rig = local_rig
    rig.run(serve(site, **dict.fromkeys("abc", product_page("10.00"))))
    rig.run(
        serve(site, a=mismatch("99.00"), b=mismatch("99.00"), c=mismatch("11.00"), d=mismatch()), refresh=True
    )
    accept(rig, "d", {"price": "json-ld"})

    preview = {each.id: each for each in remember(rig, "a", dry_run=True).replay}
    remember(rig, "a")

    shown = {name: each.differences.get("price", {}).get("new") for name, each in preview.items()}
    assert shown == {"a": "99.00", "b": None, "c": "11.00", "d": None}
    assert preview["b"].reason == "suspicious_change"
    assert [rig.record(name)["data"]["price"] for name in "abcd"] == ["99.00", "10.00", "11.00", "89.00"]
