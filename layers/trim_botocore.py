"""Keeps of botocore's data only what these services need: trim_botocore.py FOLDER SERVICE...

A function parses it all on each cold start, and most of it is documentation and other services' endpoints.
"""

import gzip
import json
import shutil
import sys
from pathlib import Path


def undocumented(fields: dict[str, object]) -> dict[str, object]:
    """The field stays, since botocore requires it in places."""
    return fields | {"documentation": ""} if "documentation" in fields else fields


def write(path: Path, value: object) -> None:
    path.write_text(json.dumps(value, separators=(",", ":")))


data, services = Path(sys.argv[1]), set(sys.argv[2:])
for folder in data.glob("*/"):
    if folder.name not in services:
        shutil.rmtree(folder)
for examples in data.glob("*/*/examples-1.json"):
    examples.unlink()
for packed in data.glob("*/*/service-2.json.gz"):
    write(packed.with_suffix(""), json.loads(gzip.decompress(packed.read_bytes()), object_hook=undocumented))
    packed.unlink()

endpoints = json.loads((data / "endpoints.json").read_bytes())
for partition in endpoints["partitions"]:
    partition["services"] = {name: each for name, each in partition["services"].items() if name in services}
write(data / "endpoints.json", endpoints)
