"""The manual's examples run, and what it names exists."""

import re
import shlex
import tomllib
from pathlib import Path

import click
import pytest

from sitefacts.cli import COMMANDS, main
from sitefacts.settings.load import SettingsFile
from testkit.pages import product_page
from tests.pipeline.review.doubtful import mismatch

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```(?:{language})\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def command_lines(page):
    lines = "".join(blocks(page, "sh|console")).replace("\\\n", " ").splitlines()
    return [found[1] for line in lines if (found := re.match(r"(?:\$ )?sitefacts (.*?)(\s+[#|>].*)?$", line))]


@pytest.fixture
def readmes_shop(desk, site):
    site.serve("/products/valve-22", product_page("1299.00"))
    (manifest,) = blocks(ROOT / "README.md", "csv")
    (desk.folder / "sources.csv").write_text(manifest.replace("https://shop.example.com", site.url("")))
    desk.settings()


@pytest.mark.usefixtures("readmes_shop")
def test_the_readmes_commands_work(desk):
    lines = command_lines(ROOT / "README.md")
    assert len(lines) >= 6
    for line in lines:
        desk.type(line)
    assert "1299.00" in (desk.folder / "records.csv").read_text()


@pytest.mark.usefixtures("readmes_shop")
def test_the_python_examples_work(site, capsys):
    site.serve("/products/hose", product_page("12.50"))
    site.serve("/products/pump", mismatch("150.00", "170.00"))
    site.serve("/products/tap", mismatch("15.00", "17.00"))
    names = {}
    for example in blocks(ROOT / "docs" / "python.md", "python"):
        exec(example.replace("https://shop.example.com", site.url("")), names)
    assert "supplier-a:valve-22 1299.00" in capsys.readouterr().out


@each_page
def test_every_command_line_names_real_commands_and_options(page):
    for line in command_lines(page):
        command, words = main, shlex.split(line)
        while isinstance(command, click.Group):
            command = command.get_command(click.Context(command), words.pop(0))
            assert command, line
        known = {name for parameter in command.params for name in parameter.opts}
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= known, line


@each_page
def test_every_settings_example_is_valid(page):
    for example in blocks(page, "toml"):
        SettingsFile.model_validate(tomllib.loads(example))


@each_page
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], (
                path
            )


def test_every_command_and_reason_is_in_the_manual():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    source = "".join(
        path.read_text("utf-8") for path in (ROOT / "layers" / "core" / "sitefacts").rglob("*.py")
    )
    reasons = set(re.findall(r'(?:SourceFault\(\s*|reason=|Doubt\(\s*)"([a-z0-9_]+)"', source))
    assert len(reasons) > 25
    assert [reason for reason in sorted(reasons) if f"`{reason}`" not in manual] == []
    assert [name for name in COMMANDS if f"sitefacts {name}" not in manual] == []
