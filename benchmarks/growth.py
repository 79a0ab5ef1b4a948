"""CPU time and peak memory of a run, at a usual size of each input and at ten times that.

python -m benchmarks.growth
"""

import tempfile
from pathlib import Path

from sitefacts.demo.pdf import write_pdf
from testkit.commands import UNPACED, prepare, sitefacts
from testkit.pages import product_page
from testkit.web import Site

_CARD = '<li class="card"><a href="/p/1"><img src="/a.jpg" alt="Valve"><span>Another valve</span></a></li>'
_LETTERS = str.maketrans("0123456789", "ghijklmnop")  # lines that differ only in digits look like footers
_TEXT_ONLY = '[datasets.default]\nschema = "none"\n'


def _manual(pages: int) -> bytes:
    steps = "\n".join(f"Tighten bolt {n} of part {{0}} with the long spanner." for n in range(30))
    return write_pdf("Manual", [steps.format(f"{n:x}".translate(_LETTERS)) for n in range(pages)])


# By input: its usual size, and for a size the number of sources, their body and the settings.
INPUTS = {
    "sources": (300, lambda size: (size, product_page(), "")),
    "KB in a page": (500, lambda size: (10, product_page(extra=_CARD * (size * 1000 // len(_CARD))), "")),
    "levels of nesting": (500, lambda size: (10, product_page(extra="<div>" * size + "</div>" * size), "")),
    "pages in a PDF": (100, lambda size: (1, _manual(size), _TEXT_ONLY)),
}


def main() -> None:
    for name, (usual, make) in INPUTS.items():
        for size in (usual, 10 * usual):
            count, body, settings = make(size)
            with Site() as site, tempfile.TemporaryDirectory() as folder:
                site.serve("/p", body, headers={"Content-Type": "application/pdf"} if settings else None)
                prepare(Path(folder), (site.url(f"/p?n={n}") for n in range(count)), UNPACED + settings)
                run = sitefacts(Path(folder), "run", "sources.csv", "--json")
            assert run.summary["outcomes"]["changed"] == count, run.output
            print(f"{size:6,} {name:18} {run.cpu:5.1f} s of CPU {run.megabytes:4.0f} MB", flush=True)


if __name__ == "__main__":
    main()
