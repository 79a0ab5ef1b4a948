"""The commands on a laptop, with real worker processes. Every address is on loopback."""

import gzip
import json

import pytest
from click.testing import CliRunner

from sitefacts.cli import main
from testkit.pages import product_page

SETTINGS = """
[fetch]
via = "context-dev"
requests_per_second = 100
allow_networks = ["127.0.0.0/8"]

[retry]
attempts = 1
"""


@pytest.fixture
def command(tmp_path, monkeypatch, service, site):
    monkeypatch.chdir(tmp_path)
    for name, value in service.environment.items():
        monkeypatch.setenv(name, value)
    urls = [site.url(f"/p/{number}") for number in range(4)]
    for number, url in enumerate(urls):
        service.page(url, product_page(sku=f"V-{number}"))
    (tmp_path / "urls.txt").write_text("\n".join(urls))

    def command(line, *, settings=None, answer=None):
        if settings is not None:
            (tmp_path / "sitefacts.toml").write_text(SETTINGS + settings)
        result = CliRunner().invoke(main, line.split(), input=answer, catch_exceptions=False)
        command.said += result.output
        return result

    command.said = ""
    return command


def outcomes(result):
    counts = json.loads(result.stdout.splitlines()[-1])["outcomes"]
    return {outcome: count for outcome, count in counts.items() if count}


def test_a_bad_key_and_a_budget_stop_a_run_and_no_key_is_kept(command, service, site, tmp_path, monkeypatch):
    monkeypatch.setenv("CONTEXT_DEV_API_KEY", "wrong-key-0123456789")
    refused = command("run urls.txt --json", settings="[providers]\ncredits_per_run = 3")
    assert (refused.exit_code, outcomes(refused)) == (3, {"pending": 4})
    assert refused.stderr.count("refused the API key") == 1

    monkeypatch.setenv("CONTEXT_DEV_API_KEY", service.key)
    service.page(site.url("/p/0"), product_page(extra=f"<p>Fetched with {service.key}</p>"))
    limited = command("run --json")
    assert outcomes(limited) == {"changed": 3, "pending": 1}
    assert "budget of 3 credits" in limited.stderr
    assert command("run").exit_code == 0

    command("export")
    files = [path for path in (tmp_path / "sitefacts-data").rglob("*") if path.is_file()]
    kept = b"".join(gzip.decompress(p.read_bytes()) if p.suffix == ".gz" else p.read_bytes() for p in files)
    assert b"Fetched with" in kept
    assert b"key-0123456789" not in kept + command.said.encode()


def test_a_run_waits_for_its_batch(command, service):
    service.finish_after_polls = 1
    result = command("run urls.txt --json", settings="[providers.context-dev]\nbatch_from = 2")
    assert (outcomes(result), len(service.batches), service.spent) == ({"changed": 4}, 1, 4)


def test_a_key_that_goes_bad_during_a_batch_ends_the_run(command, service):
    service._status = lambda *_: service.refuse(401, "UNAUTHORIZED")
    result = command("run urls.txt --json", settings="[providers.context-dev]\nbatch_from = 2")
    assert (outcomes(result), "refused the API key" in result.stderr) == ({"pending": 4}, True)


def test_monitors_are_priced_first_polled_and_deleted_and_show_no_secret(command, service):
    command("run urls.txt", settings="")
    unasked = command("monitors sync --every-hours 12")
    assert (unasked.exit_code, service.monitors) == (2, {})
    assert "Credits: 4 now, then about 240 a month." in unasked.stdout
    assert command("monitors sync --webhook-url https://hooks.example/webhooks", answer="y").exit_code == 0
    lines = [json.loads(line) for line in command("monitors list --json").stdout.splitlines()]
    assert [line["heard_by"] for line in lines] == ["webhook"] * 4

    service.change(lines[0]["monitor"], added_urls=["https://shop.example/new"])
    assert outcomes(command("monitors poll --json")) == {"unchanged": 1}
    assert command("monitors candidates").stdout == "https://shop.example/new\n"
    command("monitors list")
    command("monitors delete --all")
    assert not service.monitors
    assert "whsec" not in command.said
