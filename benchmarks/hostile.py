"""Many misbehaving servers at once, and many large honest pages, through the whole command.

python -m benchmarks.hostile [SCENE ...]
"""

import gzip
import json
import sys
import tempfile
import zlib
from collections import Counter
from contextlib import ExitStack
from functools import cache
from itertools import chain, repeat
from pathlib import Path

from testkit.commands import UNPACED, prepare, sitefacts
from testkit.pages import product_page
from testkit.web import Reply, Site

HOSTS, PAGES_EACH = 40, 3
TIMEOUT = 5
MOST_MEGABYTES = 500

_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
_PAGE = product_page().encode()
_CUT = _PAGE[: _PAGE.index(b"<p>SKU")]  # enough for a whole record


@cache
def _bomb() -> bytes:
    stream = zlib.compressobj(wbits=31)
    return b"".join(stream.compress(b" " * 2**20) for _ in range(600)) + stream.flush()


@cache
def _large(megabytes: int, filler: str) -> bytes:
    return product_page(extra=filler * (megabytes * 2**20 // len(filler))).encode()


@cache
def _zipped(body: bytes) -> Reply:
    return Reply(gzip.compress(body, 1), headers={"Content-Encoding": "gzip"})


def _stall(site, _):
    site.stopped.wait(600)
    return Reply(raw=[])


def _drip(site, _):
    drops = (b" " for _ in iter(lambda: site.stopped.wait(0.5), True))
    return Reply(raw=chain([_HEAD + b"Content-Length: 99999\r\n\r\n"], drops))


_SCRIPT = f"<script>/*{'state ' * 20_000}*/</script>"
_PROSE = f"<div><p>{'A buyer found it sturdy. ' * 6}</p></div>"
_CARD = '<li class="card"><a href="/p/1"><img src="/a.jpg" alt="Valve"><span>Another valve</span></a></li>'

HOSTILE = {
    "stall": _stall,
    "drip": _drip,
    "cut-length": lambda *_: Reply(raw=[_HEAD, b"Content-Length: %d\r\n\r\n" % len(_PAGE), _CUT]),
    "cut-chunks": lambda *_: Reply(
        raw=[_HEAD, b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n" % (len(_CUT), _CUT)]
    ),
    "cut-unframed": lambda *_: Reply(raw=[_HEAD, b"\r\n", _CUT]),
    "loop": lambda _, request: Reply(status=302, headers={"Location": request.path + "x"}),
    "bomb": lambda *_: Reply(_bomb(), headers={"Content-Encoding": "gzip"}),
    "tags": lambda *_: _zipped(_large(19, "<br>")),
    "endless": lambda *_: Reply(raw=chain([_HEAD, b"\r\n"], repeat(b" " * 2**16))),
}
HONEST = {
    "large": lambda *_: Reply(raw=[_HEAD, b"\r\n", _large(5, _SCRIPT)]),
    "large-gzip": lambda *_: _zipped(_large(19, _SCRIPT)),
    "large-tree": lambda *_: _zipped(_large(13, _CARD)),
    "large-prose": lambda *_: _zipped(_large(2, _PROSE)),
}
# A file that redirects for ever counts as absent, so its pages may be fetched.
SCENES = [*HOSTILE, *(f"robots-{name}" for name in HOSTILE if name not in ("loop", "tags")), *HONEST]


def play(scene: str) -> bool:
    """One honest host stands among the others, and must not suffer."""
    behaviour = (HOSTILE | HONEST)[scene.removeprefix("robots-")]
    if "bomb" in scene or scene in HONEST:
        behaviour(None, None)  # made before the clock starts
    with ExitStack() as stack:
        honest, *sites = (stack.enter_context(Site(f"127.0.2.{n + 1}")) for n in range(HOSTS + 1))
        honest.serve("/p", _PAGE)
        for site in sites:
            routes = ("/robots.txt", "*") if scene.startswith("robots-") else ("*", "/robots.txt")
            site.handle(routes[0], lambda request, site=site: behaviour(site, request))
            site.serve(routes[1], _PAGE if routes[1] == "*" else "")
        urls = [site.url(f"/p{n}") for site in sites for n in range(PAGES_EACH)] + [honest.url("/p")]
        timeout = TIMEOUT if scene.endswith(("stall", "drip")) else 60
        settings = UNPACED + f"timeout_seconds = {timeout}\n[retry]\nattempts = 1\n"
        folder = prepare(Path(stack.enter_context(tempfile.TemporaryDirectory())), urls, settings)
        run = sitefacts(folder, "run", "sources.csv")
        rows = map(json.loads, sitefacts(folder, "export").output.splitlines())
        reasons = Counter(row["reason"] or row["status"] for row in rows)
    right = reasons["fresh"] == (len(urls) if scene in HONEST else 1) and not reasons["missing"]
    # Sources that share a robots.txt may each wait for it in turn.
    prompt = scene in HONEST or run.wall < timeout * PAGES_EACH + 10
    passed = right and prompt and run.megabytes < MOST_MEGABYTES
    verdict = "ok" if passed else "FAILED"
    print(f"{scene:20} {run.wall:5.1f} s {run.megabytes:5.0f} MB  {verdict}  {dict(reasons)}", flush=True)
    return passed


if __name__ == "__main__":
    sys.exit(sum(not play(scene) for scene in sys.argv[1:] or SCENES))
