"""Each digest arrives, in order, whatever fails meanwhile."""

from unittest.mock import patch

import pytest

from sitefacts.domain.clock import MINUTE
from sitefacts.domain.specs import Spec
from sitefacts.pipeline.alerts import contents, sending
from sitefacts.pipeline.alerts.queueing import report_runs
from sitefacts.pipeline.changes import changes
from sitefacts.pipeline.core.alert_queue import digests, stuck_alerts
from sitefacts.pipeline.removal.remove import remove
from testkit.web import Reply
from tests.pipeline.lists.supplier import JSON, as_feed, priced


def prices(messages):
    return [[line["new"] for line in message["changes"]] for message in messages]


def test_a_run_sends_one_digest_if_there_is_news(hooked_on_both):
    hooked = hooked_on_both
    assert hooked.offer(a="10.00", b="20.00") == []
    (message,) = hooked.offer(a="12.00", b="21.00")
    assert message["dataset"] == "default"
    assert hooked.rig.summary(message["run"]).outcomes["changed"] == 2
    assert [line["cursor"] for line in message["changes"]] == [
        each.cursor for each in changes(hooked.rig.store, "default")
    ]
    assert message["problems"] == []
    assert hooked.run() == []
    assert list(digests(hooked.rig.store, "default").scan()) == []


def test_digests_wait_in_order_for_a_failing_alert_and_hold_up_no_other(hooked, hook):
    hooked.configure({"to": "${HOOK}"}, {"to": hook.url("/other")}, {"to": "${UNSET}"})
    hooked.offer(a="10.00")
    hook.serve("/s3cret", "", 500)
    tried = [*hooked.offer(a="11.00"), *hooked.offer(a="12.00")]
    assert prices(each for each in tried if each["path"] == "/other") == [["11.00"], ["12.00"]]
    refused, unset = stuck_alerts(hooked.rig.store, "default")
    assert refused.sentence.endswith("It answered with HTTP 500. Messages kept for later: 2.")
    assert "${UNSET} is not set" in unset.error

    hook.serve("/s3cret", "")
    assert hooked.send() == []
    hooked.rig.clock.sleep(2 * MINUTE)
    sent = hooked.send()
    assert prices(sent) == [["11.00"], ["12.00"]]
    assert {each["id"] for each in tried if each["path"] == "/s3cret"} == {sent[0]["id"]}
    assert [each.alert for each in stuck_alerts(hooked.rig.store, "default")] == ["Alert 3 (${UNSET})"]


def test_a_digest_outlives_a_sender_that_is_killed(hooked):
    hooked.offer(a="10.00")
    with patch.object(sending, "deliver", side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
        hooked.offer(a="11.00")
    assert hooked.send() == []  # its lease still holds
    hooked.rig.clock.sleep(3 * MINUTE)
    assert prices(hooked.send()) == [["11.00"]]


def test_a_new_alert_hears_no_history_and_a_mended_one_loses_nothing(hooked, hook):
    hooked.rig.configure()
    hooked.offer(a="10.00")
    hooked.offer(a="11.00")
    hooked.rig.clock.sleep(1)
    hooked.configure({"to": "${TYPO}"})
    assert hooked.offer(a="12.00") == []
    hooked.configure({"to": hook.url("/new"), "min_change": 0.01}, {"to": "${HOOK}"})
    sent = hooked.send()
    assert prices(sent) == [["12.00"]]
    assert sent[0]["path"] == "/s3cret"


def test_a_removed_alert_and_a_purged_source_leave_nothing_to_send(hooked, hook):
    hooked.configure({"to": "${LATER}"}, {"to": "${NEVER}", "fields": ["price"]})
    hooked.offer(a="10.00")
    hooked.offer(a="11.00")
    remove(hooked.rig.store, "default", ["a"], purge=True)
    hooked.rig.secrets["LATER"] = hook.url()
    hooked.configure({"to": "${LATER}"})
    assert hooked.send(at_once=True) == []
    assert list(digests(hooked.rig.store, "default").scan()) == []


def test_a_large_digest_is_filled_across_deadlines_and_cut_with_a_count(hooked, site, monkeypatch):
    monkeypatch.setattr(contents, "_MOST_CHANGES", 100)
    rig, feed = hooked.rig, [Spec("acme", site.url("/feed"), many=True)]
    site.serve("/feed", as_feed(dict.fromkeys(priced(120), "10.00")), headers=JSON)
    assert hooked.run(feed) == []
    site.serve("/feed", as_feed(dict.fromkeys(priced(121), "13.37")), headers=JSON)
    rig.run(refresh=True)
    report_runs(rig.store, "default", deadline=rig.clock.now() + 1)

    def slowly(*arguments, take=contents.entries_on):
        rig.clock.sleep(10)
        return take(*arguments)

    monkeypatch.setattr(contents, "entries_on", slowly)
    assert hooked.send(deadline=rig.clock.now() + 5) == []
    (message,) = hooked.send(deadline=rig.clock.now() + 5)
    assert len(message["changes"]) == 100
    assert message["changes_omitted"] == 21


def test_a_digest_that_is_always_refused_gives_way_to_its_counts(hooked, hook):
    hooked.offer(a="10.00")
    hook.handle("/s3cret", lambda request: Reply("", 413 if b'"new":"11.00"' in request.body else 200))
    hooked.offer(a="11.00")
    hooked.offer(a="12.00")
    whole, counts, later = hooked.run()
    assert prices([whole, counts, later]) == [["11.00"], [], ["12.00"]]
    assert counts["changes_omitted"] == 1
    assert stuck_alerts(hooked.rig.store, "default") == []


def test_a_receiver_that_refuses_everything_loses_no_digest(hooked, hook):
    hooked.offer(a="10.00")
    hook.serve("/s3cret", "", 400)
    for price in ("11.00", "12.00", "13.00", "14.00"):
        hooked.offer(a=price)
    hook.serve("/s3cret", "")
    assert prices(hooked.run()) == [["11.00"], ["12.00"], ["13.00"], ["14.00"]]
