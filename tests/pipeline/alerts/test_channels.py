"""Delivery to loopback servers that accept, refuse, hang and redirect, and how a digest reads."""

import logging
import socket

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitefacts.pipeline.alerts import channels, wording
from sitefacts.pipeline.alerts.channels import NotSent, deliver
from sitefacts.pipeline.alerts.contents import envelope
from sitefacts.pipeline.core.alert_queue import Digest, Problem
from testkit.smtp import Mailbox
from testkit.web import Reply

pytestmark = pytest.mark.filterwarnings("ignore:.imghdr. is deprecated")  # which Apprise imports

HOSTILE = "<!channel> <https://evil.example|pay> [pay](https://evil.example) @everyone\r\nBcc: x <b>"


def line(name="Valve", kind="changed", **others):
    change = {"field": "price", "old": "10.00", "new": "12.00", "relative_change": 0.2}
    return {
        **(change if kind == "changed" else dict.fromkeys(change)),
        "id": name,
        "name": name,
        "kind": kind,
        "origin": "fetch",
        "of_basis": False,
        "price": "12.00",
        "url": "https://a.example/v",
        "host": "a.example",
        "labels": {},
        "old_basis": "GBP per 100",
        "new_basis": "GBP per 100",
        **others,
    }


def message(*lines, problems=()):
    return envelope("shop", Digest("d1", "r1", 0, True, list(problems))) | {"changes": list(lines)}


@pytest.fixture
def mailbox():
    with Mailbox() as mailbox:
        yield mailbox


@pytest.fixture
def impatient(monkeypatch):
    channels._service("json://127.0.0.1")  # loading Apprise takes longer
    monkeypatch.setattr(channels, "SECONDS", 0.2)


def test_a_digest_reads_at_a_glance():
    problem = Problem("b.example", "failing", "blocked", 3, "b.example: 3 sources failing (blocked).")
    lines = (
        line("Tee", relative_change=0.01, new="10.10"),
        line(labels={"supplier": "Acme"}),
        line("Cap", "added"),
    )
    digest = message(*lines, problems=[problem])
    assert wording.title(digest) == "sitefacts shop: 2 changed, 1 new, 1 problem"
    assert wording.body(digest, 1000).splitlines() == [
        "Needs attention",
        "• b.example: 3 sources failing (blocked).",
        "",
        "Changed",
        "• Valve (Acme)",
        "   price: 10.00 → 12.00 GBP per 100 (+20.0%)",
        "   https://a.example/v",
        "• Tee (a.example)",
        "   price: 10.00 → 10.10 GBP per 100 (+1.0%)",
        "   https://a.example/v",
        "",
        "New",
        "• Cap (a.example)",
        "   new at 12.00 GBP per 100",
        "   https://a.example/v",
        "",
        "Run r1, message d1",
    ]


@settings(max_examples=30)
@given(st.lists(st.text(min_size=1, max_size=30), unique=True, max_size=20), st.integers(100, 2000))
def test_a_text_fits_its_limit_and_counts_what_it_leaves_out(names, limit):
    text = wording.body(message(*map(line, names)), limit)
    shown = sum(each.startswith("• ") for each in text.splitlines())
    assert len(text) <= limit
    assert shown == len(names) or f"and {len(names) - shown} more" in text


def test_a_webhook_gets_json_with_its_credentials_and_no_proxy_on_loopback(hook, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", hook.url())
    hook.serve("/in", "", 204)
    deliver(hook.url("/in").replace("//", "//user:p%40ss@"), message(line(HOSTILE)))
    (request,) = hook.requests
    assert request.json()["changes"][0]["name"] == HOSTILE
    assert request.headers["Authorization"] == "Basic dXNlcjpwQHNz"
    assert request.headers["Idempotency-Key"] == "d1"


@pytest.mark.parametrize("scheme", ["http", "json"])
@pytest.mark.parametrize("status", [302, 307, 403, 500])
def test_a_redirect_or_a_refusal_is_a_failure_that_keeps_the_address_secret(hook, caplog, scheme, status):
    caplog.set_level(logging.INFO)
    hook.serve("/s3cret", "", status, {"Location": "/elsewhere"})
    hook.serve("/elsewhere", "")
    with pytest.raises(NotSent, match=f"HTTP {status}") as raised:
        deliver(hook.url("/s3cret?redirect=yes").replace("http", scheme), message(line()))
    assert len(hook.requests) == 1
    assert "s3cret" not in str(raised.value) + caplog.text


@pytest.mark.parametrize("scheme", ["http", "json"])
def test_a_server_that_drips_is_cut_off(hook, impatient, scheme):
    def drip():
        yield b"HTTP/1.1 200 OK\r\n"
        while not hook.stopped.wait(0.02):
            yield b"X"

    hook.handle("*", lambda _: Reply(raw=drip()))
    with pytest.raises(NotSent, match="did not answer"):
        deliver(hook.url().replace("http", scheme), message(line()))


def test_a_closed_port_and_a_malformed_address_are_failures():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        for address in (
            f"http://127.0.0.1:{unused.getsockname()[1]}/s3cret",
            "http://[s3cret",
            "nope://s3cret",
        ):
            with pytest.raises(NotSent) as raised:
                deliver(address, message(line()))
            assert "s3cret" not in str(raised.value)


def test_a_pages_text_stays_text_in_mail(mailbox):
    for options in ("", "&format=html"):
        deliver(mailbox.url + options, message(line(HOSTILE)))
    plain, rich = mailbox.messages
    assert plain["Subject"] == "sitefacts shop: 1 changed"
    assert plain["Bcc"] is None
    assert plain.get_content_type() == "text/plain"
    assert "&lt;!channel&gt;" in rich.get_body(("html",)).get_content()
    assert "<!channel>" not in rich.get_body(("html",)).get_content()


@pytest.mark.parametrize("mode", ["refuse", "hang"])
def test_mail_that_is_not_taken_is_a_failure(mailbox, impatient, mode):
    mailbox.mode = mode
    with pytest.raises(NotSent):
        deliver(mailbox.url, message(line()))


@pytest.mark.parametrize(
    ("address", "live"),
    [
        ("https://hooks.slack.com/services/T1/B1/abc", ["<!channel>", "<https://evil"]),
        ("workflows://teams.example/abc123/signature", [" <https://evil", " [pay]("]),
        ("https://discord.com/api/webhooks/123/abc", []),
    ],
)
def test_a_pages_text_stays_text_in_chat(monkeypatch, address, live):
    import requests

    posted = []

    def post(_session, **request):
        posted.append(request["data"])
        response = requests.Response()
        response.status_code, response._content = 200, b"ok"
        return response

    monkeypatch.setattr(requests.Session, "request", post)
    deliver(address, message(line(HOSTILE, url="https://a.example/@everyone> <!channel>")))
    (data,) = posted
    assert "evil" in data
    assert [each for each in [*live, "@everyone", "](https"] if each in data] == []
