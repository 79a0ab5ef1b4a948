"""The README and the tutorials are followed against the practice shop, and print what they show."""

import json
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from sitefacts.cli import main
from sitefacts.demo import practice
from sitefacts.demo.server import serving

ROOT = Path(__file__).parents[2]
SHOWN_ADDRESS = f"http://127.0.0.1:{practice.PORT}"
# A fenced block, with the name under which the line before it says to save it.
BLOCK = re.compile(r"(?:as `([^`]+)`:\n\n)?^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
TIME_OR_RUN = re.compile(r"\d{4}-\d\d-\d\d(T[\d:]+)?|\d{8}T\d{6}-\w+")


class Reader:
    """Does what a page says, in the current folder."""

    def __init__(self, address, pages, alerts):
        self.address, self.pages, self.alerts = address, pages, alerts
        self.typed = 0

    def follow(self, page):
        self.pages |= practice.pages(self.address, day=1)
        text = (ROOT / page).read_text("utf-8").replace(SHOWN_ADDRESS, self.address)
        for name, language, block in BLOCK.findall(text):
            if name or block.startswith("# sitefacts.toml"):
                path = Path(name or "sitefacts.toml")
                path.parent.mkdir(exist_ok=True)
                path.write_text(block, encoding="utf-8")
            elif language == "console":
                for step in re.split(r"^\$ sitefacts ", block, flags=re.MULTILINE)[1:]:
                    self._type(*step.split("\n", 1))
            else:
                self._turn_day(block)

    def _turn_day(self, text):
        if "day 2" in text:
            self.pages |= practice.pages(self.address, day=2)

    def _type(self, line, shown):
        self._turn_day(line)
        result = CliRunner().invoke(main, shlex.split(line, comments=True), catch_exceptions=False)
        assert result.exit_code == (3 if "failed)" in shown else 0), result.output
        # A line of "…" stands for any lines.
        parts = TIME_OR_RUN.sub("TIME", shown).split("…\n")
        pattern = r"(?:.*\n)*".join(map(re.escape, parts))
        assert re.fullmatch(pattern, TIME_OR_RUN.sub("TIME", result.output)), f"{line}\n{result.output}"
        self.typed += 1


@pytest.fixture
def reader(desk):
    pages, alerts = {}, []
    with serving(pages, on_post=alerts.append) as address:
        yield Reader(address, pages, alerts)


def test_the_readme_goes_from_an_address_to_a_price_change(desk, reader):
    desk.settings()
    reader.follow("README.md")
    assert reader.typed == 3


def test_the_tutorial_on_suppliers(desk, reader):
    reader.follow("docs/tutorials/suppliers.md")
    (alert,) = map(json.loads, reader.alerts)
    assert len(alert["changes"]) == 2
    assert len(alert["problems"]) == 2
    assert "26.50" in (desk.folder / "records.csv").read_text()


@pytest.mark.extras
def test_the_tutorial_on_a_corpus(desk, reader):
    reader.follow("docs/tutorials/corpus.md")
    assert "within 14 days" in (desk.folder / "documents.jsonl").read_text()
