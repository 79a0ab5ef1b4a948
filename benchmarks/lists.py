"""A price list: its first reading, a refresh with 1% of its prices changed, and one with none."""

import argparse
import json
import tempfile
from pathlib import Path

from testkit.commands import sitefacts

CHANGED_ONE_IN = 100


def price_list(rows: int, *, raised: bool) -> str:
    lines = ["sku,name,brand,price,currency,stock"]
    for row in range(rows):
        cents = 100 + row * 37 % 90_000 + 5 * (raised and row % CHANGED_ONE_IN == 0)
        sku = f"AC-{row * 7919 % 1_000_003:07}"  # in no order, as suppliers sort by other things
        lines.append(f"{sku},Brass elbow {row % 97} mm series {row},Acme,{cents / 100:.2f},EUR,{row % 50}")
    return "\n".join(lines) + "\n"


def measure(rows: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "sources.csv").write_text("id,file,many\nacme,prices.csv,yes\n")
        steps = [("first", False, rows), ("1% changed", True, -(-rows // CHANGED_ONE_IN)), ("same", True, 0)]
        for step, raised, changed in steps:
            (folder / "prices.csv").write_text(price_list(rows, raised=raised))
            took = sitefacts(folder, "run", "sources.csv", "--refresh", "--json")
            outcomes = took.summary["outcomes"]
            if (outcomes["changed"], outcomes["unchanged"]) != (changed, rows - changed):
                raise RuntimeError(f"Unexpected outcomes: {json.dumps(outcomes)}")
            stored = sum(path.stat().st_size for path in (folder / "sitefacts-data").rglob("*")) / 2**20
            print(
                f"{rows:>8,} rows, {step:<10}  {took.wall:5.1f} s  {took.cpu:5.1f} s of CPU"
                f"  {took.megabytes:4.0f} MB of memory  {stored:4.0f} MB stored"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="*", default=[10_000, 100_000])
    for size in parser.parse_args().rows:
        measure(size)
