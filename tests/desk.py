"""The command line, as a user meets it."""

import json
import shlex
import subprocess
import sys

from click.testing import CliRunner

from sitefacts.cli import main

QUICK = """\
[fetch]
allow_networks = ["127.0.0.0/8"]
requests_per_second = 1000
[retry]
first_delay_seconds = 0.01
"""


class Desk:
    def __init__(self, folder):
        self.folder = folder
        self.store = folder / "sitefacts-data"

    def settings(self, more="", base=QUICK):
        (self.folder / "sitefacts.toml").write_text(base + more, encoding="utf-8")

    def manifest(self, urls):
        (self.folder / "sources.json").write_text(
            json.dumps([{"id": id, "url": url} for id, url in urls.items()])
        )

    def type(self, line, status=0):
        """Run a command in this process. An error that would show a traceback fails the test."""
        result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
        assert result.exit_code in (status if isinstance(status, tuple) else [status]), result.output
        return result

    def json(self, line, status=0):
        return [json.loads(each) for each in self.type(f"{line} --json", status).stdout.splitlines()]

    def start(self, line, **options):
        """Run a command in a process of its own."""
        command = [sys.executable, "-m", "sitefacts", *shlex.split(line)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, cwd=self.folder, **pipes, **options)
