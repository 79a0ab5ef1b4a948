"""Install as a user does, into clean environments outside the checkout, and try what was installed.

UV=path/to/uv python -m benchmarks.installs [PYTHON ...]

The git install takes what is committed. The wheel is built from the source distribution of the working tree.
"""

import os
import re
import shlex
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import httpx

from testkit.commands import UNPACED, prepare
from testkit.embeddings import Embeddings
from testkit.pages import product_page
from testkit.web import Site

CHECKOUT = Path(__file__).parents[1]
UV = str(Path(os.environ["UV"]).absolute()) if "UV" in os.environ else "uv"
CLEAN = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}

Checks = Iterator[tuple[str, bool]]


class Install:
    def __init__(self, folder: Path, python: str) -> None:
        self.folder, self._bin = folder, folder / "env" / "bin"
        _uv("venv", "--python", python, folder / "env")

    def add(self, requirement: str) -> None:
        _uv("pip", "install", "--python", self._bin / "python", requirement)

    def start(self, line: str) -> subprocess.Popen:
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(
            [self._bin / "sitefacts", *shlex.split(line)], cwd=self.folder, env=CLEAN, **pipes
        )

    def says(self, line: str, status: int, wanted: str = "") -> tuple[str, bool]:
        with self.start(line) as command:
            said = command.communicate(timeout=300)[0]
        passed = command.returncode == status and bool(re.search(wanted, said)) and "Traceback" not in said
        return line if passed else f"{line}: status {command.returncode}: {said[-500:]}", passed

    def has(self, name: str) -> tuple[str, bool]:
        return f"ships {name}", any(self.folder.glob(f"env/lib/*/site-packages/sitefacts/{name}"))


def _uv(*arguments: object) -> None:
    subprocess.run([UV, "--quiet", *map(str, arguments)], check=True, env=CLEAN)


def without_extras(install: Install, site: Site) -> Checks:
    yield install.says("demo", 0)
    yield from map(install.has, ("py.typed", "web/templates/base.html", "web/static/console.css"))
    yield install.says("run sources.csv", 0, "1 new")
    site.requests.clear()
    yield install.says("run sources.csv --dataset found", 1, r"pip install.*\[search]")
    yield "nothing is fetched for a search that cannot be built", not site.requests
    for line, extra in {
        "run manuals.txt --dataset text": "documents",
        f"extract {site.url('/manual.pdf')} --dataset text": "documents",
        "search valve --dataset found": "search",
        "ask valve --dataset found": "search",
        "export --format parquet --output rows.parquet": "parquet",
        "serve": "console",
    }.items():
        yield install.says(line, 1, rf"pip install.*\[{extra}]")


def with_extras(install: Install) -> Checks:
    yield install.says("run --dataset found", 0)
    yield install.says("search valve --dataset found", 0, "Ball valve")
    yield install.says("run --dataset text", 3, "pdf_corrupt")
    yield install.says("export --format parquet --output rows.parquet", 0)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with install.start(f"serve --dataset found --port {port}") as console:
        try:
            for path, wanted in {"": "found", "static/console.css": "{", "search?q=valve": "Ball"}.items():
                yield f"the console shows /{path}", wanted in _page(f"http://127.0.0.1:{port}/{path}")
        finally:
            console.kill()


def _page(url: str) -> str:
    for _ in range(100):
        with suppress(httpx.ConnectError):
            answer = httpx.get(url, trust_env=False, timeout=60)
            return answer.text if answer.status_code == 200 else ""
        time.sleep(0.3)
    return ""


def check(install: Install, address: str, site: Site, embeddings: Embeddings) -> Checks:
    settings = UNPACED + f'[embedding]\nbase_url = "{embeddings.base_url}"\nmodel = "words-64"\n'
    settings += '[datasets.default]\n[datasets.found]\nsearch = true\n[datasets.text]\nschema = "none"\n'
    prepare(install.folder, [site.url("/p")], settings)
    (install.folder / "manuals.txt").write_text(site.url("/manual.pdf"))
    install.add(f"sitefacts @ {address}")
    yield from without_extras(install, site)
    install.add(f"sitefacts[all] @ {address}")
    yield from with_extras(install)


def main(pythons: list[str]) -> int:
    failures = 0
    with tempfile.TemporaryDirectory() as scratch, Site() as site, Embeddings() as embeddings:
        site.serve("/p", product_page(extra=f"<p>{'This valve is made of brass. ' * 20}</p>"))
        site.serve("/manual.pdf", b"%PDF-1.4 and no more", headers={"Content-Type": "application/pdf"})
        _uv("build", "--python", pythons[0], "--out-dir", scratch, CHECKOUT)
        addresses = {"wheel": next(Path(scratch).glob("*.whl")).as_uri(), "git": f"git+{CHECKOUT.as_uri()}"}
        for python in pythons:
            for kind, address in addresses.items():
                install = Install(Path(tempfile.mkdtemp(dir=scratch)), python)
                checks = list(check(install, address, site, embeddings))
                failed = [name for name, passed in checks if not passed]
                passes = f"{len(checks) - len(failed)} of {len(checks)} pass"
                print(f"{python}, {kind}: {passes}", *failed, sep="\n  ", flush=True)
                failures += len(failed)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or [sys.executable]))
