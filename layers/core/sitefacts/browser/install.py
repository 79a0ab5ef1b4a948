"""Whether this machine can render, and with which Chromium. Nothing here imports Playwright."""

import os
import shutil
import sys
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

VARIABLE = "SITEFACTS_BROWSER"  # names the program, or is "none"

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


class Install(NamedTuple):
    program: str | None = None  # None for Playwright's own
    advice: str | None = None  # what to do, if it cannot render


def find_install() -> Install:
    return _find(*(os.environ.get(name, "") for name in (VARIABLE, "PATH", "PLAYWRIGHT_BROWSERS_PATH")))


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
