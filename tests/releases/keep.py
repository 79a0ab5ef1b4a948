"""Keep a store of today's format, with what it reads as: python -m tests.releases.keep"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from sitefacts.storage.store import FORMAT_VERSION

CHANGES = (
    "demo",
    "review reject demo:hose --reason site_fault",
    "review undo",
    "review reject demo:hose --reason site_fault",
    "remove demo:filter",
)
READINGS = (
    "export",
    "export --observations",
    "export --dataset default-help",
    "history demo:valve",
    "explain demo:gauge",
    "changes",
    "review list",
    "review log",
)


def main():
    with tempfile.TemporaryDirectory() as scratch:

        def sitefacts(line):
            command = [sys.executable, "-m", "sitefacts", *line.split(), "--store", "sitefacts-data"]
            return subprocess.run(command, cwd=scratch, check=True, capture_output=True, text=True).stdout

        for line in CHANGES:
            sitefacts(line)
        read = {
            line: [json.loads(row) for row in sitefacts(f"{line} --json").splitlines()] for line in READINGS
        }
        Path(scratch, "readings.json").write_text(json.dumps(read))
        shutil.make_archive(Path(__file__).with_name(f"format-{FORMAT_VERSION}"), "zip", scratch)


if __name__ == "__main__":
    main()
