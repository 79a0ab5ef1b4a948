"""`sitefacts watch`, and alerts as a user of the command meets them."""

import signal

import pytest

from sitefacts.domain.clock import DAY, HOUR, MINUTE
from sitefacts.laptop.deployment import Laptop
from sitefacts.laptop.watch import Watch
from sitefacts.pipeline.alerts.queueing import report_runs
from sitefacts.pipeline.core.datasets import saved_settings
from testkit.pages import product_page
from testkit.web import Site
from tests.harness import Rig


class RiggedLaptop(Laptop):
    """It works in this process, on the rig's clock."""

    def __init__(self, rig, folder):
        super().__init__(folder)
        self._store = rig.store
        self.rigs = {"default": rig}

    def carry_out(self, dataset, run_id, progress):
        self.rigs[dataset].drain()
        report_runs(self._store, dataset)


class Watcher:
    def __init__(self, laptop):
        self._notices, self._clock = [], laptop.open().clock
        self.watch = Watch(laptop, None, None, self._notices.append)

    def after(self, seconds):
        self._clock.sleep(seconds)
        self._notices.clear()
        self.watch.look()
        return [f"{each.dataset} {each.kind}" for each in self._notices]


@pytest.fixture
def laptop(local_rig, site, desk):
    site.serve("/a", product_page())
    local_rig.run({"a": site.url("/a")})
    return RiggedLaptop(local_rig, desk.folder / "store")


def test_it_refreshes_when_due_and_once_after_a_sleep(laptop):
    watcher = Watcher(laptop)
    assert watcher.after(0) == ["default schedule"]
    assert watcher.after(23 * HOUR) == []
    assert watcher.after(HOUR) == ["default run"]
    assert watcher.after(5 * DAY + HOUR) == ["default run"]
    assert watcher.after(HOUR) == []


def test_it_finishes_a_stopped_run_before_it_starts_another(laptop, local_rig):
    local_rig.start(refresh=True)
    assert Watcher(laptop).after(2 * DAY) == ["default run"]
    assert len(list(local_rig.store.runs("default").scan())) == 2


def test_it_takes_new_datasets_and_outlives_one_that_fails(laptop, local_rig, site):
    watcher = Watcher(laptop)
    watcher.after(0)
    other = Rig(local_rig.store, "broken")
    other.run({"a": site.url("/a")})
    assert watcher.after(DAY) == ["broken problem", "default run"]
    assert watcher.after(MINUTE) == []
    laptop.rigs["broken"] = other
    assert watcher.after(MINUTE) == ["broken run"]


def test_it_takes_changed_settings_and_keeps_the_saved_ones_over_bad_ones(laptop, local_rig, desk):
    Rig(local_rig.store, "other").configure(fetch={"requests_per_second": 7})
    watcher = Watcher(laptop)
    watcher.after(0)
    desk.settings("[datasets.default]\nrefresh_every_hours = 1\n")
    assert watcher.after(0) == ["default schedule"]
    assert saved_settings(local_rig.store, "other").fetch.requests_per_second == 7
    desk.settings("[datasets.default]\nrefresh_every_hours = 'often'\n")
    assert "default problem" in watcher.after(0)
    assert watcher.after(HOUR) == ["default run"]


def test_a_second_watch_stands_by_until_the_first_ends(laptop):
    first, second = Watcher(laptop), Watcher(laptop)
    first.after(0)
    assert second.after(DAY) == ["default standby"]
    assert second.after(0) == []
    first.watch.close()
    assert second.after(0) == ["default run"]


def test_it_sends_a_digest_again_between_runs(laptop, local_rig, site):
    with Site() as hook:
        local_rig.configure(dataset={"alerts": [{"to": hook.url()}]})
        site.serve("/a", product_page("13.00"))
        watcher = Watcher(laptop)
        assert watcher.after(DAY) == ["default run", "default problem"]
        hook.serve("/", "")
        watcher.after(1)
        assert len(hook.requests) == 1
        watcher.after(MINUTE)
        assert len(hook.requests) == 2


def test_the_commands_tell_of_a_stuck_alert_and_watch_sends_it_and_stops(desk, site, monkeypatch):
    alert = "[[datasets.default.alerts]]\nto = '${HOOK}'\n"
    with Site() as hook:
        monkeypatch.setenv("HOOK", hook.url("/s3cret"))
        desk.settings(alert)
        assert "not sent. It answered with HTTP 404" in desk.type("alerts test", 1).stdout
        desk.manifest({"a": site.url("/a")})
        site.serve("/a", product_page("10.00"))
        desk.type("run sources.json")
        site.serve("/a", product_page("11.00"))
        for printed in (desk.type("run --refresh").stderr, desk.type("status").stdout):
            assert "Alert 1 (${HOOK}) has been stuck" in printed
            assert "s3cret" not in printed
        desk.type("verify")

        hook.serve("/s3cret", "")
        assert desk.json("alerts test") == [{"alert": "Alert 1 (${HOOK})", "error": None}]
        desk.settings("[datasets.default]\nrefresh_every_hours = 0.0001\n" + alert)
        with desk.start("watch") as process:
            line = next(each for each in process.stdout if "Run " in each)
            process.send_signal(signal.SIGTERM)
            _, errors = process.communicate(timeout=30)
        assert "-schedule: 1 source (1 unchanged). Next refresh" in line
        assert process.returncode == 0
        assert "Traceback" not in errors
        assert hook.requests[-1].json()["changes"] == desk.json("changes")
        assert desk.json("status")[0]["stuck_alerts"] == []


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("to = 's3cret'", "alerts.0.to: must be an http"),
        ("to = '${A}'\nfields = ['prices']", "no field 'prices'"),
    ],
)
def test_a_bad_alert_is_refused(desk, table, cause):
    desk.settings(f"[[datasets.default.alerts]]\n{table}\n")
    printed = desk.type("alerts test", 2).stderr
    assert cause in printed
    assert "s3cret" not in printed
