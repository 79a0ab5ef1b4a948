"""Whether this machine can render, and with which Chromium. Nothing here imports Playwright."""

import os
import shutil
import sys
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

VARIABLE = "SITEFACTS_BROWSER"  # names the program, or is "none"
ELSEWHERE = "render-function"  # its value in the worker of a stack that has one

_MODULES = ("playwright", "psutil")
# The headless shell comes first, since it needs less memory and CPU.
_PROGRAMS = (
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
)
_CACHES = {"darwin": "~/Library/Caches", "win32": "~/AppData/Local"}
_INSTALL_EXTRA = 'pip install ".[browser]"'
_INSTALL_CHROMIUM = "playwright install --only-shell chromium"
_STACK_ADVICE = (
    "A stack renders sources only if it is deployed with a RenderImage, and never a crawl's pages."
    " See docs/deploy.md."
)


class Install(NamedTuple):
    program: str | None = None  # None for Playwright's own
    advice: str | None = None  # what to do, if it cannot render
    is_elsewhere: bool = False  # another function has the browser


def find_install() -> Install:
    chosen = os.environ.get(VARIABLE, "")
    if chosen == ELSEWHERE:
        return Install(is_elsewhere=True)
    if not chosen and "AWS_LAMBDA_FUNCTION_NAME" in os.environ and "SITEFACTS_TABLE" in os.environ:
        return Install(advice=_STACK_ADVICE)
    return _find(chosen, os.environ.get("PATH", ""), os.environ.get("PLAYWRIGHT_BROWSERS_PATH", ""))


@lru_cache(maxsize=1)
def _find(chosen: str, path: str, playwright_folder: str) -> Install:
    if chosen == "none":
        return Install(advice=f"{VARIABLE}=none keeps it from being rendered.")
    programs = (shutil.which(name, path=path) for name in ([chosen] if chosen else _PROGRAMS))
    program = next(filter(None, programs), None)
    if chosen and program is None:
        return Install(advice=f"{VARIABLE} names no program that could render it.")
    steps = [] if all(map(find_spec, _MODULES)) else [_INSTALL_EXTRA]
    if program is None and not _has_playwrights_own(playwright_folder):
        steps = [_INSTALL_EXTRA, _INSTALL_CHROMIUM]
    if steps:
        return Install(advice=f"To render it, run in the project's folder: {' && '.join(steps)}")
    return Install(program)


def _has_playwrights_own(folder: str) -> bool:
    cache = _CACHES.get(sys.platform) or os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    browsers = Path(folder or f"{cache}/ms-playwright").expanduser()
    return any(browsers.glob("chromium_headless_shell-*/INSTALLATION_COMPLETE"))
