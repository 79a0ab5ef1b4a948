"""Sources whose pages a test can swap, and the commands run on their store."""

from click.testing import CliRunner

from sitefacts.cli import main
from sitefacts.pipeline.reporting.reports import report_finished_runs
from testkit.pages import product_page

FAST = {"requests_per_second": 1000}


def stock(site, count, prefix="p", **page):
    """Serve so many different products. Gives their URLs by id."""
    for number in range(count):
        site.serve(f"/{prefix}/{number}", product_page(sku=f"{prefix}-{number}".upper(), **page))
    return {f"{prefix}{number}": site.url(f"/{prefix}/{number}") for number in range(count)}


def reported_run(rig, sources=None, *, refresh=False):
    run_id = rig.start(sources, refresh=refresh)
    rig.drain()
    report_finished_runs(rig.store, rig.name)
    return run_id


def observe(rig, site, page, status=200):
    """One more observation of the source `a`."""
    site.serve("/a", page, status)
    return rig.run({"a": site.url("/a")}, refresh=True)


def invoke(folder, *words):
    """`folder` is the test's own, in which `local_rig` keeps its store."""
    return CliRunner().invoke(
        main, [*map(str, words), "--store", str(folder / "store")], catch_exceptions=False
    )
