import os
from pathlib import Path

from testkit.pages import product_page
from tests.pipeline.review.doubtful import mismatch, serve

IMPATIENT = "import sitefacts.laptop.watchdog as watchdog\nwatchdog.PARSE_SECONDS = 3\n"


def make_impatient(desk, monkeypatch):
    (hooks := desk.folder / "hooks").mkdir()
    offline = Path(os.environ["PYTHONPATH"].split(os.pathsep)[0], "sitecustomize.py").read_text()
    (hooks / "sitecustomize.py").write_text(offline + IMPATIENT)
    monkeypatch.setenv("PYTHONPATH", str(hooks))


def test_a_pattern_that_backtracks_costs_only_its_page(desk, site, monkeypatch):
    site.serve("/a", product_page(extra=f'<b id="maker">{"a" * 60}!</b>'))
    site.serve("/b", product_page(extra='<b id="maker">aaa</b>'))
    desk.settings()
    desk.manifest({name: site.url(f"/{name}") for name in "ab"})
    desk.type("run sources.json")
    make_impatient(desk, monkeypatch)
    desk.settings("[datasets.default]\nfields.brand = { css = '#maker', pattern = '^((a+)+)$' }")

    hung, read = desk.json("replay", status=3)

    assert hung["reason"] == "worker_lost"
    assert read["differences"]["brand"]["new"] == "aaa"
    assert [record["status"] for record in desk.json("export")] == ["fresh", "fresh"]


def test_a_pattern_that_backtracks_hangs_no_decision(desk, site, monkeypatch):
    hangs, passes = (f'<b id="maker">{text}</b>' for text in ("a" * 60 + "!", "aaa"))
    desk.settings()
    desk.manifest(serve(site, a=mismatch(extra=hangs), b=mismatch(extra=passes)))
    desk.type("run sources.json", 3)
    desk.type("review accept a")
    make_impatient(desk, monkeypatch)
    desk.settings("[datasets.default]\nfields.brand = { css = '#maker', pattern = '^((a+)+)$' }")
    desk.type("replay", 3)

    preview = desk.json("review accept b --remember --dry-run")
    desk.type("review undo")

    assert preview[-1]["reason"] == "worker_lost"
    assert [record["status"] for record in desk.json("export")] == ["missing", "missing"]
