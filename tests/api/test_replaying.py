import os
from pathlib import Path

from testkit.pages import product_page

IMPATIENT = "import sitefacts.laptop.watchdog as watchdog\nwatchdog.PARSE_SECONDS = 3\n"


def test_a_pattern_that_backtracks_costs_only_its_page(desk, site, monkeypatch):
    site.serve("/a", product_page(extra=f'<b id="maker">{"a" * 60}!</b>'))
    site.serve("/b", product_page(extra='<b id="maker">aaa</b>'))
    desk.settings()
    desk.manifest({name: site.url(f"/{name}") for name in "ab"})
    desk.type("run sources.json")
    (hooks := desk.folder / "hooks").mkdir()
    offline = Path(os.environ["PYTHONPATH"].split(os.pathsep)[0], "sitecustomize.py").read_text()
    (hooks / "sitecustomize.py").write_text(offline + IMPATIENT)
    monkeypatch.setenv("PYTHONPATH", str(hooks))
    desk.settings("[datasets.default]\nfields.brand = { css = '#maker', pattern = '^((a+)+)$' }")

    hung, read = desk.json("replay", status=3)

    assert hung["reason"] == "worker_lost"
    assert read["differences"]["brand"]["new"] == "aaa"
    assert [record["status"] for record in desk.json("export")] == ["fresh", "fresh"]
