"""The store with which the week starts: three of the distributor's pages, as 0.1.0 has tracked them.

To write it again: python -m tests.week.first_release PYTHON, where that Python has 0.1.0.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from testkit.suppliers.distributor import Distributor
from tests.desk import QUICK

ARCHIVE = Path(__file__).parents[1] / "releases" / "format-1-week.zip"
TRACKED = {number: f"northgate:{number}" for number in ("NG-1041", "NG-1042", "NG-2210")}


def distributor():
    """The store names its address, so that is fixed."""
    shop = Distributor("127.0.0.21", 18421)
    shop.given_ids = TRACKED
    return shop


def main(python):
    with tempfile.TemporaryDirectory() as scratch, distributor() as shop:

        def sitefacts(*arguments):
            command = [python, "-m", "sitefacts", *arguments, "--json"]
            output = subprocess.run(command, cwd=scratch, check=True, capture_output=True, text=True).stdout
            return [json.loads(line) for line in output.splitlines()]

        rows = "".join(f"{name},{shop.address(number)},Northgate\n" for number, name in TRACKED.items())
        Path(scratch, "sources.csv").write_text(f"id,url,supplier\n{rows}")
        Path(scratch, "sitefacts.toml").write_text(QUICK)
        valve = shop.articles["NG-1041"]
        todays, valve.price = valve.price, "6.20"
        sitefacts("run", "sources.csv")
        valve.price = todays
        sitefacts("run", "--refresh")
        readings = {"time": time.time(), "export": sitefacts("export"), "changes": sitefacts("changes")}
        Path(scratch, "readings.json").write_text(json.dumps(readings))
        shutil.make_archive(ARCHIVE.with_suffix(""), "zip", scratch)


if __name__ == "__main__":
    main(sys.argv[1])
