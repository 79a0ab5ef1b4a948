"""Every benchmark in turn, each in a process of its own.

python -m benchmarks DATA [NAME...]
"""

import os
import subprocess
import sys
from pathlib import Path

PEERS = Path(".tools").absolute()
PEER_PYTHON = str(PEERS / "peer" / "bin" / "python")


def arguments(data: str) -> dict[str, list[str]]:
    """The quick ones first."""
    return {
        "throughput": [data, PEER_PYTHON],
        "dataset": [data],
        "accuracy": [data, PEER_PYTHON],
        "categories": [data],
        "office": [data],
        "features": [data],
        "storage": [data],
        **{name: [] for name in ("pace", "scale", "manifests", "sitemaps", "console", "lists")},
        "search": [data],
        "simulation": [],
        **{name: [] for name in ("growth", "hostile", "kills", "browser", "installs")},
        "aws_costs": [data],
        **{name: [] for name in ("cold_starts", "function_memory")},
    }


def install_peer(name: str, packages: list[str]) -> str:
    """In an environment of its own. Gives its Python."""
    uv, folder = os.environ.get("UV", ".tools/uv/bin/uv"), PEERS / name
    python = str(folder / "bin" / "python")
    subprocess.run(
        [uv, "venv", "--quiet", "--allow-existing", "--python", sys.executable, folder], check=True
    )
    install = [uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", python, *packages]
    subprocess.run(install, check=True)
    return python


def main(data: str, *names: str) -> None:
    known = arguments(data)
    if unknown := set(names) - known.keys():
        sys.exit(f"There is no benchmark {', '.join(unknown)}. There are: {', '.join(known)}.")
    if not Path(data, "data").is_dir():
        sys.exit(f"{data} holds no public data. docs/performance.md says what to put there.")
    install_peer("peer", ["scrapy", "extruct", "price-parser"])
    failed = []
    for name in names or known:
        print(f"\n== {name}", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *known[name]]).returncode:
            failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
