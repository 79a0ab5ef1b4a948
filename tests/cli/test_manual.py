"""The manual's examples run, and what it names exists."""

import re
import shlex
import tomllib
from functools import cache
from pathlib import Path

import click
import pytest

from sitefacts.api.display import WHY_UNKNOWN
from sitefacts.api.review import REJECTIONS
from sitefacts.cli import COMMANDS, main
from sitefacts.settings.load import SettingsFile
from testkit.pages import product_page
from tests.pipeline.review.doubtful import mismatch

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```(?:{language})\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def command_lines(page):
    lines = "".join(blocks(page, "sh|console")).replace("\\\n", " ").splitlines()
    return [found[1] for line in lines if (found := re.match(r"(?:\$ )?sitefacts (.*?)(\s+[#|>].*)?$", line))]


def test_the_python_examples_work(desk, site, capsys):
    desk.settings()
    site.serve("/products/hose", product_page("12.50"))
    site.serve("/products/pump", mismatch("150.00", "170.00"))
    site.serve("/products/tap", mismatch("15.00", "17.00"))
    names = {}
    for example in blocks(ROOT / "docs" / "python.md", "python"):
        exec(example.replace("https://shop.example.com", site.url("")), names)
    assert "acme:hose 12.50" in capsys.readouterr().out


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


def test_every_command_is_in_the_manual():
    manual = "".join(page.read_text("utf-8") for page in PAGES if page.name != "CHANGELOG.md")
    assert [name for name in COMMANDS if f"sitefacts {name}" not in manual] == []


def test_the_page_of_reasons_has_every_reason_that_the_code_gives():
    made = r"SourceFault|Doubt|Held|Diversion|Gap|Poison|ProviderFault|Result|miss|leave_out|abandon|unknown"
    # The code is such a call's first argument, or its second after a name or an outcome.
    given = rf'(?:\b(?:{made})\(\s*(?:(?:[\w.]+|"[a-z-]+"),\s*)?|\breason=)"([a-z0-9]+(?:_[a-z0-9]+)+)"'
    reasons = {*re.findall(given, package_source()), *REJECTIONS, *WHY_UNKNOWN}
    assert len(reasons) > 80
    assert reasons - documented_reasons() == set()


def test_the_page_of_reasons_has_none_that_the_code_lacks():
    source = package_source()
    # A reader of files puts its kind, such as pdf, before the fault.
    spellings = {
        reason: (f'"{reason}"', f'}}_{reason.partition("_")[2]}"') for reason in documented_reasons()
    }
    assert [reason for reason, ways in spellings.items() if not any(way in source for way in ways)] == []


@cache
def package_source():
    return "".join(path.read_text("utf-8") for path in (ROOT / "layers/core/sitefacts").rglob("*.py"))


def documented_reasons():
    """Those in the first column of a table, and in the paragraphs after the first heading."""
    lines = (ROOT / "docs/reasons.md").read_text("utf-8").partition("\n## ")[2].splitlines()
    named = "".join(line.split("|")[1] if line.startswith("|") else line for line in lines)
    return set(re.findall(r"`([a-z0-9_]+)`", named))
