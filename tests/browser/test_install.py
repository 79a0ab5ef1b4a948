import subprocess
import sys

import pytest

from sitefacts.browser import install
from sitefacts.browser.install import find_install
from sitefacts.domain.specs import Spec
from testkit.script_shop import document, list_page

SHELL = document('<div id="root"></div>', "start()")


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """One with no Chromium. Gives a function that puts a program on its PATH."""
    monkeypatch.delenv("SITEFACTS_BROWSER")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    return lambda name: (tmp_path / name).touch(0o755)


def test_the_headless_shell_is_preferred(machine):
    machine("chromium")
    machine("chromium-headless-shell")
    assert find_install().program.endswith("chromium-headless-shell")


def test_playwrights_own_will_do(machine, tmp_path):
    (tmp_path / "chromium_headless_shell-1").mkdir()
    (tmp_path / "chromium_headless_shell-1" / "INSTALLATION_COMPLETE").touch()
    assert find_install() == install.Install(program=None, advice=None)


def test_without_the_extra_only_that_is_advised(machine, monkeypatch):
    machine("chromium")
    monkeypatch.setattr(install, "find_spec", lambda _: None)
    assert find_install().advice.endswith('pip install ".[browser]"')


@pytest.mark.parametrize("via", ["direct", "browser"])
def test_without_a_browser_the_reason_has_the_install_line(machine, local_rig, site, via):
    site.serve("/a", SHELL)
    local_rig.configure(dataset={"via": via})
    local_rig.run({"a": site.url("/a")})
    assert local_rig.record("a")["reason"] == "needs_javascript"
    assert "playwright install" in local_rig.attempts("a")[-1].detail


def test_with_no_fallback_nothing_is_started_or_advised(machine, local_rig, site):
    machine("chromium")  # which would fail to start
    site.serve("/a", SHELL)
    local_rig.configure(dataset={"fallback": "none"})
    local_rig.run({"a": site.url("/a")})
    assert local_rig.attempts("a")[-1].detail == "The page has no content until its scripts run."


def test_without_a_browser_a_list_with_more_to_load_is_incomplete_each_time(machine, local_rig, site):
    site.serve("/c", list_page(30, served=True))
    for _ in range(2):
        local_rig.run([Spec("elbows", site.url("/c"), many=True)], refresh=True)
        assert local_rig.source("elbows").reason == "list_incomplete"
    assert "playwright install" in local_rig.attempts("elbows")[-1].detail


def test_the_worker_does_not_import_playwright():
    code = "import sys, sitefacts.laptop.process, sitefacts.api; sys.exit('playwright' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
